#!/usr/bin/env bash
# Makes a Python with PyTorch and Triton for the tests of the PyTorch lane, and prints its path.
# conda-forge's PyTorch for the CPU is a fraction of the size of PyPI's, so micromamba is used where there is one.
# usage: make-torch.sh FOLDER
set -euo pipefail
folder=$(realpath "$1")
python=$folder/bin/python

if [[ ! -e $folder/complete ]]; then
    echo "Installing PyTorch and Triton into $folder" >&2
    rm -rf "$folder"
    if command -v micromamba >/dev/null; then
        micromamba create --quiet --yes --prefix "$folder" --channel conda-forge \
            python=3.12 pip 'pytorch-cpu>=2.11,<2.14' numpy >&2
        packages=('triton==3.6.*')
    else
        python3 -m venv "$folder"
        packages=('torch==2.11.*' numpy setuptools)
    fi
    "$python" -m pip install --quiet --disable-pip-version-check "${packages[@]}" >&2
    touch "$folder/complete"
fi
echo "$python"
