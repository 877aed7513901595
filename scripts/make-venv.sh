#!/usr/bin/env bash
# Makes a Python environment with the tools in tests/requirements.txt, or brings one up to date.
# usage: make-venv.sh FOLDER
set -euo pipefail
venv=$1
requirements=$(dirname "$0")/../tests/requirements.txt

cmp --silent "$requirements" "$venv/requirements.txt" && exit

echo "Installing the Python tools of tests/requirements.txt into $venv" >&2
[[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
# The tests import little of these packages, and compiling all of them takes longer than fetching them.
"$venv/bin/pip" install --quiet --disable-pip-version-check --no-compile --requirement "$requirements"
cp "$requirements" "$venv/requirements.txt"
