#!/usr/bin/env bash
# make run: extracts the example listings, on the user's endpoint or else on a
# local model, and scores them. Its arguments, such as --batch, are passed to both commands.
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
	say "The example takes some minutes on a CPU. Each record is printed as it comes, and their score at the end."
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

example=examples/products
run_to_its_end bin/winnow run --config $example/winnow.yaml products $example/listings.jsonl "$@"

score=(bin/winnow eval --config "$example/winnow.yaml" products --gold "$example/gold.jsonl" "$@")
say "" "A record that passes every check can still be wrong. Compared with $example/gold.jsonl:" ""
"${score[@]}" --short >&2
say "" "Next, see each mistake:" "  ${score[*]} --mistakes"
if [[ -n ${server_url:-} ]]; then
	say "This model is small. To try a hosted one, set OPENAI_API_KEY and run 'make run' again."
fi
say "For documents of your own, start with 'bin/winnow init'."
