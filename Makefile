GOLANGCI_LINT_VERSION := v2.15.0
NATSCLI_VERSION       := v0.5.0

VERSION  = $(shell sed -n 's/^const release = "\(.*\)"/\1/p' internal/cli/version.go)
BUILD    = CGO_ENABLED=0 go build -trimpath
RELEASE  = winnow-$(VERSION)-$(shell go env GOOS)-$(shell go env GOARCH)

.DEFAULT_GOAL := help
.PHONY: help build run model embedder llama test lint bench bench-deadline bench-desk bench-quota bench-reasks bench-scale bench-semantic bench-waiting loadtest chaos try-provider dist

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-16s %s\n", $$1, $$2 }' Makefile

build: ## Build winnow, worker and enqueue into bin/
	@echo "Building into bin/." >&2
	@$(BUILD) -o bin/ ./cmd/...

run: build ## Extract the example listings, on your endpoint or a local model
	@scripts/run-example.sh

model: ## Serve the local model until Ctrl-C (MODEL_PORT=8080)
	@scripts/serve-model.sh

embedder: ## Serve a local embedding model until Ctrl-C (MODEL_PORT=8081)
	@scripts/serve-embedder.sh

llama: ## Compile a faster server for the local model (needs a C++ compiler)
	@scripts/build-llama.sh

try-provider: build ## Try a provider with your key, for a few cents (PROVIDER=openai, anthropic or gemini)
	@scripts/try-provider.sh $(PROVIDER)

test: ## Run the tests against real NATS and Postgres
	@scripts/test.sh

lint: bin/.golangci-lint-$(GOLANGCI_LINT_VERSION) ## Check the Go, JavaScript, shell and Python code
	@unformatted=$$(gofmt -l .) && test -z "$$unformatted" || { echo "Run gofmt -w on:" $$unformatted; exit 1; }
	go vet ./...
	bin/golangci-lint run ./...
	scripts/lint-scripts.sh

bench: ## Measure speed against baselines, peers and, for PDFs, Poppler (ARGS=-help lists the flags)
	@go run ./bench/speed $(ARGS)

bench-deadline: ## Simulate nights with provider batches: deadlines met, and the cost
	@go run ./bench/deadline $(ARGS)

bench-desk: ## Time every screen of a running review page, on a million made-up jobs
	@go run ./bench/desk $(ARGS)

bench-quota: ## Measure how much of a quota the workers use
	@go run ./bench/quota $(ARGS)

bench-reasks: ## Compare re-asks with a blind retry, on your model and documents
	@go run ./bench/reasks $(ARGS)

bench-scale: ## Compare 100,000 documents with a million
	@go run ./bench/scale $(ARGS)

bench-semantic: ## Count the semantic cache's right and wrong hits on your documents
	@go run ./bench/semantic $(ARGS)

bench-waiting: ## Measure a worker's memory while jobs wait in provider batches
	@go run ./bench/waiting $(ARGS)

loadtest: bin/.nats-$(NATSCLI_VERSION) ## Drive workers with nats bench, against a stand-in model
	@go run ./bench/loadtest $(ARGS)

chaos: ## Inject faults into real processes, and check that nothing is lost or bought twice
	@go run ./bench/chaos $(ARGS)

dist: ## Pack the binaries, docs and example into dist/ (GOOS and GOARCH choose the platform)
	rm -rf dist/$(RELEASE)
	$(BUILD) -o dist/$(RELEASE)/ ./cmd/...
	tar -cf - --exclude .winnow README.md CHANGELOG.md $(wildcard LICENSE) docs examples | tar -xf - -C dist/$(RELEASE)
	tar -czf dist/$(RELEASE).tar.gz -C dist $(RELEASE)
	rm -rf dist/$(RELEASE)

# The versions are in these files' names, so that changing one installs the tool again.
bin/.golangci-lint-$(GOLANGCI_LINT_VERSION):
	GOBIN="$(CURDIR)/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)
	@touch $@

bin/.nats-$(NATSCLI_VERSION):
	GOBIN="$(CURDIR)/bin" go install github.com/nats-io/natscli/nats@$(NATSCLI_VERSION)
	@touch $@
