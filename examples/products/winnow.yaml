# Laptop listings, in English and Chinese, to records. From this folder:
#
#   export OPENAI_API_KEY=...
#   KEY_VARIABLE=OPENAI_API_KEY winnow run products listings.jsonl
#
# `make run` sets these variables itself, and starts a local model if you have no endpoint.

models:
  main:
    base_url: ${OPENAI_BASE_URL:-https://api.openai.com/v1}
    model: ${OPENAI_MODEL:-gpt-4o-mini}
    api_key_env: ${KEY_VARIABLE:-} # empty: no key is sent
    temperature: 0
    # These three suit a model on a laptop's CPU. A hosted one takes far more concurrency.
    concurrency: 2
    timeout: 5m
    max_output_tokens: 256

tasks:
  products:
    schema: laptop.schema.json
    instructions: >-
      Extract the laptop's specification from the listing.
      Use null for anything that the listing does not give.
    models: [main]
    examples: {file: labelled.jsonl, nearest: 4}
    max_retries: 2
    # These values must stand in the listing. The rules then check that each is in the right field.
    grounded: [brand, ram_gb, screen_inches, weight_kg, price]
    rules:
      - check: document.matches(r'(?i)(^|[^\d.])' + string(record.ram_gb) + r'\s*G')
        message: ram_gb must be the memory that the listing gives in GB.
      - check: record.screen_inches == null || document.matches(r'(?i)\d[ -]?(in\b|inch|"|″|英?寸)')
        message: screen_inches must be the size that the listing gives in inches, or null if it gives none.
      - check: record.weight_kg == null || document.matches(r'(?i)\d ?(kg|kilo|公斤|千克)')
        message: weight_kg must be the weight that the listing gives in kg, or null if it gives none.
      - check: (record.price == null) == (record.currency == null)
        message: Give both the price and its currency, or null for both.
      - check: >-
          record.currency == null || document.matches('(?i)' + record.currency + '|' +
          {'USD': '[$]|dollar', 'EUR': '€|euro', 'GBP': '£|pound', 'CNY': '[元¥￥]|yuan'}[record.currency])
        message: currency must be the one that the listing uses, or null if it gives no price.
