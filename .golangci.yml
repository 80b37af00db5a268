version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell # with no locale set, British and American spellings both pass
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    # The direction of imports, as docs/architecture.md describes it. A prefix covers its subpackages, unless it ends in $.
    depguard:
      rules:
        front-ends:
          files: ["**/internal/cli/**", "**/internal/web/**"]
          deny:
            - {pkg: winnow/internal/store, desc: a front end reaches the ledger through app}
            - {pkg: winnow/internal/jobs, desc: a front end reaches the queue through app}
            - {pkg: winnow/internal/worker, desc: a front end starts work through app}
        below-front-ends:
          files: ["**/internal/**", "!**/internal/cli/**"]
          deny:
            - {pkg: winnow/internal/cli, desc: only the programs import cli}
            - {pkg: winnow/internal/web, desc: only cli imports web}
        below-app:
          files: ["**/internal/**", "!**/internal/{cli,web}/**"]
          deny:
            - {pkg: winnow/internal/app, desc: only the front ends import app}
        below-worker:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,app,worker}/**"]
          deny:
            - {pkg: winnow/internal/worker, desc: only app imports worker}
            - {pkg: winnow/internal/config, desc: a package below the worker takes its settings as values}
        adapters:
          files: ["**/internal/**", "!$test", "!**/internal/{app,worker,config,store,export}/**"]
          deny:
            - {pkg: winnow/internal/store, desc: the worker connects the adapters; they do not import each other}
            - {pkg: winnow/internal/jobs, desc: the worker connects the adapters; they do not import each other}
        ledger:
          files: ["**/internal/{store,export}/**", "!$test"]
          deny:
            - {pkg: winnow/internal/jobs, desc: the ledger knows nothing of the queue}
        pure:
          files: ["**/internal/{extract,deadline,providerbatch,task,tabular,form,nearest,content,parse,accuracy,cost,stats,lists,texts,jsonvalue,charset,redact}/**", "!$test"]
          list-mode: lax
          allow:
            - winnow/internal/extract
            - winnow/internal/accuracy
            - winnow/internal/task
            - winnow/internal/content
            - winnow/internal/parse
            - winnow/internal/cost
            - winnow/internal/stats
            - winnow/internal/lists
            - winnow/internal/texts
            - winnow/internal/jsonvalue
            - winnow/internal/charset
            - winnow/internal/llm$
          deny:
            - {pkg: winnow/, desc: a pure package imports only pure packages}
            - {pkg: os, desc: a pure package does no I/O}
            - {pkg: net$, desc: a pure package does no I/O}
            - {pkg: net/http, desc: a pure package does no I/O}
        task:
          files: ["**/internal/{task,parse}/**", "!$test"]
          deny:
            - {pkg: winnow/internal/extract, desc: a task's definition does not depend on a job's history}
        providers:
          files: ["**/internal/**", "!$test", "!**/internal/llm/{openai,anthropic,gemini,provider}/**"]
          deny:
            - {pkg: winnow/internal/llm/openai, desc: use llm.Provider; only llm/provider chooses an adapter}
            - {pkg: winnow/internal/llm/anthropic, desc: use llm.Provider; only llm/provider chooses an adapter}
            - {pkg: winnow/internal/llm/gemini, desc: use llm.Provider; only llm/provider chooses an adapter}
            - {pkg: github.com/anthropics, desc: only llm/anthropic knows Anthropic's field names}
            - {pkg: google.golang.org/genai, desc: only llm/gemini knows Gemini's field names}
            - {pkg: github.com/sashabaranov/go-openai, desc: only llm/openai knows OpenAI's field names}
        postgres:
          files: ["**/internal/**", "!$test", "!**/bench/**", "!**/internal/{store,local,testenv}/**", "!**/internal/source/postgres/**"]
          deny:
            - {pkg: github.com/jackc/pgx, desc: the ledger's SQL stays in store}
        aws:
          files: ["**/internal/**", "!**/internal/{source/bucket,testenv}/**"]
          deny:
            - {pkg: github.com/aws, desc: S3 stays in source/bucket}
        nats:
          files: ["**/internal/**", "!$test", "!**/bench/**", "!**/internal/{jobs,local,testenv}/**"]
          deny:
            - {pkg: github.com/nats-io, desc: JetStream stays in jobs}
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gci
    - gofmt
  settings:
    gci:
      sections: [standard, default, localmodule]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
