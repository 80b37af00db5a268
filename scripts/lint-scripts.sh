#!/usr/bin/env bash
# The part of make lint that checks the shell, JavaScript and Python code.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/lib/install.sh

conda_env "$cache/shellcheck" shellcheck=0.11.0 || die "Could not install shellcheck. Put micromamba, mamba or conda on PATH."
"$cache/shellcheck/bin/shellcheck" --external-sources .ci/run scripts/*.sh scripts/lib/*.sh

conda_env "$cache/javascript" biome=2.4.10 typescript=5 || die "Could not install biome and TypeScript."
"$cache/javascript/bin/biome" lint --error-on-warnings internal/web/static/*.js
CONDA_PREFIX=$cache/javascript PATH=$cache/javascript/bin:$PATH \
	tsc --allowJs --checkJs --strict --noEmit --target es2023 --module es2022 internal/web/static/*.js

python_env lint || die "Could not install ruff and mypy."
tools=$cache/python-lint/bin
"$tools/ruff" format --no-cache --config scripts/ruff.toml --check scripts examples/submit
"$tools/ruff" check --no-cache --config scripts/ruff.toml scripts examples/submit
"$tools/python" -m mypy --strict --cache-dir "$cache/mypy" scripts examples/submit
