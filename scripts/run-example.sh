#!/usr/bin/env bash
# make run: extracts the example listings, on the user's endpoint or else on a
# local model. Its arguments are passed to winnow run.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/lib/postgres.sh
source scripts/lib/server.sh

use_endpoint() {
	local url=${OPENAI_BASE_URL:-https://api.openai.com/v1} host
	# The rest of a URL can hold a secret.
	host=${url#*://} host=${host%%[/?]*} host=${host##*@}
	say "Using your endpoint at $host, since OPENAI_API_KEY or OPENAI_BASE_URL is set." \
		"The model is ${OPENAI_MODEL:-gpt-4o-mini}; OPENAI_MODEL names another."
}

use_local_model() {
	say "Neither OPENAI_API_KEY nor OPENAI_BASE_URL is set, so a model will run on this machine."
	LLAMA_API_KEY=$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')
	export LLAMA_API_KEY
	start_server 0
	say "The example takes some minutes on a CPU. Its records are printed at the end, or at Ctrl-C."
	export OPENAI_BASE_URL=$server_url/v1 OPENAI_MODEL=$model_name OPENAI_API_KEY=$LLAMA_API_KEY
}

# run_to_its_end COMMAND... returns the command's status, and not before it has
# stopped: after a signal, winnow still has calls to finish on the server.
run_to_its_end() {
	local pid
	"$@" <&0 &
	pid=$!
	# The terminal sends Ctrl-C to the command too, and a second one would cut it short.
	trap : INT
	trap 'kill "$pid" 2>/dev/null || true' TERM HUP
	while kill -0 "$pid" 2>/dev/null; do
		wait "$pid" || true
	done
	wait "$pid"
}

[[ -n ${WINNOW_DATABASE_URL:-} ]] || ensure_postgres
if [[ -n ${OPENAI_API_KEY:-}${OPENAI_BASE_URL:-} ]]; then
	use_endpoint
else
	use_local_model
fi
export KEY_VARIABLE=${OPENAI_API_KEY:+OPENAI_API_KEY}

run_to_its_end bin/winnow run --config examples/products/winnow.yaml products examples/products/listings.jsonl "$@"

say "" "These records fit the schema and the task's checks. That does not make their values right."
if [[ -n ${server_url:-} ]]; then
	say "A small local model gets many wrong, so compare them with examples/products/listings.jsonl."
fi
say "docs/evaluation.md says how to measure a model before you rely on it."
