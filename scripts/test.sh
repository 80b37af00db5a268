#!/usr/bin/env bash
# make test: installs Postgres, PgBouncer, DuckDB, SeaweedFS and Chromium if they are missing and runs every test,
# under the race detector wherever that can be built.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/lib/postgres.sh

have_c_compiler() {
	local compiler
	read -r compiler _ < <(go env CC)
	have "$compiler"
}

# A green run in CI must mean that everything ran. Elsewhere, what cannot be had is skipped.
ensure_postgres_with_pgvector
ensure_pgbouncer || say "The tests behind a connection pooler need pgbouncer on PATH."
have duckdb || { conda_env "$cache/duckdb" duckdb-cli && PATH=$PATH:$cache/duckdb/bin; } ||
	say "The tests that read exported Parquet need duckdb on PATH."
have chromium || have chromium-browser || have google-chrome || apt_install chromium ||
	say "The review page's browser tests need Chromium or Chrome on PATH: sudo apt-get install chromium"
if [[ -z ${WINNOW_TEST_SEAWEEDFS:-} ]] && conda_env "$cache/seaweedfs" seaweedfs=4.18; then
	export WINNOW_TEST_SEAWEEDFS=$cache/seaweedfs/bin/weed
fi
have "${WINNOW_TEST_SEAWEEDFS:-weed}" || say "The tests of s3:// inputs need SeaweedFS's weed on PATH."
if python_env submit; then
	export WINNOW_TEST_NATS_PYTHON=$cache/python-submit/bin/python
else
	say "The test of examples/submit needs Python 3.11 or later, with nats-py."
fi

if have_c_compiler; then
	CGO_ENABLED=1 exec go test -race -timeout 40m ./...
fi
advice="The race detector needs a C compiler: sudo apt-get install gcc libc6-dev"
[[ -z ${CI:-} ]] || die "$advice"
say "$advice" "Testing without it."
CGO_ENABLED=0 exec go test -timeout 40m ./...
