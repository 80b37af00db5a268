# NATS, Postgres, any number of workers and the review page. docs/deployment.md says how to start them.
name: winnow

x-winnow: &winnow
  build: .
  environment: &urls
    WINNOW_NATS_URL: nats://winnow:${NATS_PASSWORD:?set it in .env, see docs/deployment.md}@nats:4222
    WINNOW_DATABASE_URL: postgres://winnow:${POSTGRES_PASSWORD:?set it in .env, see docs/deployment.md}@postgres:5432/winnow?sslmode=disable
  # The keys and variables that winnow.yaml names.
  env_file:
    - path: .env
      required: false
  volumes:
    - ${WINNOW_PROJECT:-./examples/products}:/project:ro
  depends_on:
    nats: {condition: service_healthy}
    postgres: {condition: service_healthy}
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  worker:
    <<: *winnow
    command: [worker, --config, /project/winnow.yaml]
    restart: unless-stopped
    # SIGTERM lets calls in flight finish, so this must exceed the models' longest
    # timeout: 2 minutes by default, 5 in the example.
    stop_grace_period: 6m
    healthcheck: &reaches-services
      test: [CMD, winnow, status, --json]
      interval: 30s
      timeout: 10s
      start_period: 30s

  # Inside the container it cannot listen on loopback, so it needs a token.
  review:
    <<: *winnow
    command: [winnow, review, --listen, "0.0.0.0:7468", --by, review]
    environment:
      <<: *urls
      WINNOW_REVIEW_TOKEN: ${WINNOW_REVIEW_TOKEN:?set it in .env, see docs/deployment.md}
    ports: ["127.0.0.1:${REVIEW_PORT:-7468}:7468"]
    restart: unless-stopped
    healthcheck: *reaches-services

  # For one command at a time: docker compose run --rm winnow status
  winnow:
    <<: *winnow
    entrypoint: [winnow]
    profiles: [commands]

  nats:
    image: nats:2-alpine
    command: [--config, /etc/nats/winnow.conf]
    configs:
      - {source: nats, target: /etc/nats/winnow.conf}
    ports: ["127.0.0.1:${NATS_PORT:-4222}:4222"]
    volumes: ["nats:/data"]
    restart: unless-stopped
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8222/healthz"]
      interval: 5s
      timeout: 3s
      start_period: 60s

  postgres:
    image: pgvector/pgvector:pg17 # Postgres's own image, with the extension that the semantic cache needs
    command: [postgres, -c, fsync=on, -c, synchronous_commit=on, -c, log_error_verbosity=terse] # an error's details may quote a document
    environment:
      POSTGRES_USER: winnow
      POSTGRES_DB: winnow
      # The image trusts its own loopback, which is where some engines' forwarded ports seem to come from.
      POSTGRES_INITDB_ARGS: --auth-host=scram-sha-256
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env, see docs/deployment.md}
    ports: ["127.0.0.1:${POSTGRES_PORT:-5432}:5432"]
    volumes: ["postgres:/var/lib/postgresql/data"]
    shm_size: 256m
    restart: unless-stopped
    healthcheck:
      # Over TCP, because the server that first sets up the database answers on the socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=winnow]
      interval: 5s
      timeout: 3s
      start_period: 60s

configs:
  nats:
    content: |
      http_port: 8222
      authorization { user: winnow, password: "${NATS_PASSWORD:?set it in .env, see docs/deployment.md}" }
      # A message is confirmed only once it is on disk.
      jetstream { store_dir: /data, sync_interval: always }

volumes:
  nats:
  postgres:
