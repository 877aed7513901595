#!/usr/bin/env bash
# Runs every format check and linter, quickest first, and fails at the end if any of them did.
# usage: lint.sh BUILD_FOLDER VENV
set -uo pipefail
build=$1 venv=$2
cd "$(dirname "$0")/.." || exit

# Debian's Node modules, for a node that came from elsewhere.
export NODE_PATH=/usr/share/nodejs

failed=()

# usage: check 'PATTERN...' COMMAND...   Gives the command every source file that matches.
check() {
    local patterns
    read -ra patterns <<<"$1"
    shift
    echo "lint: $*"
    git ls-files -z --cached --others --exclude-standard -- "${patterns[@]}" ':!tests/data' |
        xargs -0 --no-run-if-empty "$@" || failed+=("$*")
}

check '*.c *.h *.cu *.cuh' clang-format --dry-run --Werror
check '*.sh .ci/run deploy/debian/post* deploy/debian/pre*' shellcheck
check '*.c *.h :!cmake :!kernels :!tests' "$venv/bin/python" scripts/check_layers.py docs/architecture.md
check '*.py' "$venv/bin/ruff" check --quiet
check '*.py' "$venv/bin/ruff" format --check
check '*.py :!tests' "$venv/bin/mypy" --no-error-summary
check 'server/dashboard/*.js' eslint --max-warnings 0 --config tests/dashboard/eslintrc.yaml
check 'tests/dashboard/tsconfig.json' tsc --project

# The analyser's default of 225,000 steps a function would take most of CI's time.
# Each clang-tidy also counts the warnings that it left out of system headers, which is only noise.
check '*.c' --max-procs "$(nproc)" --max-args 1 clang-tidy -p "$build" --quiet \
    --extra-arg={-Xclang,-analyzer-config,-Xclang,max-nodes=10000} \
    2> >(grep --invert-match ' warnings\? generated\.$' >&2)

((${#failed[@]} == 0)) && exit
printf 'lint failed: %s\n' "${failed[@]}" >&2
exit 1
