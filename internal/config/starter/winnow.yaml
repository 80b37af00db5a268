# Product listings in, records out. From this folder:
#
#   export OPENAI_API_KEY=...
#   winnow check
#   winnow run products products.jsonl
#
# Every key is described in Winnow's docs/configuration.md.

models:
  main:
    # Any OpenAI-compatible endpoint will do.
    base_url: ${OPENAI_BASE_URL:-https://api.openai.com/v1}
    model: ${OPENAI_MODEL:-gpt-4o-mini}
    # The variable that holds the key. Remove the line if the endpoint needs none.
    api_key_env: OPENAI_API_KEY
    # US dollars per million tokens. Change them with the model: the budget rests on them.
    price: {input: 0.15, cached_input: 0.075, output: 0.60}
    temperature: 0
    # The model can be sent scans and pictures. Leave this out for one that reads only text.
    images: true

tasks:
  products:
    schema: product.schema.json
    instructions: >-
      Extract the product from the listing.
      Use null for anything that the listing does not give.
    # Tried in order: a second model takes over what the first cannot do.
    models: [main]
    # A record that breaks a rule goes back to the model with the message.
    rules:
      - check: record.weight_kg == null || record.weight_kg > 0
        message: The weight must be above zero.
    # These values must be found in the document.
    grounded: [brand, price, weight_kg]
    # The most that one batch may spend. At the cap it stops, and raising the cap resumes it.
    budget_usd: 5
    # Pause a batch when over half of its latest 200 documents were rejected.
    quality: {max_reject_rate: 0.5, window: 200}
