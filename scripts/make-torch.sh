#!/usr/bin/env bash
# Makes a Python with PyTorch, Triton and CuTe DSL in a folder of its own, and prints its path.
# Without a GPU it takes a PyTorch for the CPU, which is a fraction of the size: conda-forge's where there is
# micromamba, and else PyTorch's own, or PyPI's where that cannot be reached.
# usage: make-torch.sh FOLDER [gpu]     With gpu, it takes the PyTorch for a GPU even where there is none.
set -euo pipefail
folder=$(realpath --canonicalize-missing "$1")
python=$folder/bin/python
wanted=${2:-}
marker=$folder/made-by-kassay

install() {
    "$python" -m pip install --quiet --disable-pip-version-check "$@" >&2
}

is_for_gpu() {
    [[ $wanted == gpu ]] || compgen -G '/dev/nvidia[0-9]*' >/dev/null || [[ -e /dev/dxg ]]
}

if [[ ! -e $folder/complete ]]; then
    if [[ -n $(ls -A "$folder" 2>/dev/null) && ! -e $marker ]]; then
        echo "$folder holds other files. Name a folder that is new or empty." >&2
        exit 1
    fi
    echo "Installing PyTorch, Triton and CuTe DSL into $folder" >&2
    rm -rf "$folder"
    trap 'mkdir -p "$folder" && touch "$marker"' EXIT
    if ! is_for_gpu && command -v micromamba >/dev/null; then
        micromamba create --quiet --yes --prefix "$folder" --channel conda-forge \
            python=3.12 pip 'pytorch-cpu>=2.11,<2.14' >&2
    else
        python3 -m venv "$folder"
        if is_for_gpu || ! install --retries 0 --index-url https://download.pytorch.org/whl/cpu 'torch==2.11.*'; then
            install 'torch==2.11.*'
        fi
    fi
    install 'triton==3.6.*' 'nvidia-cutlass-dsl==4.9.*' numpy einops ninja setuptools
    touch "$folder/complete"
fi
echo "$python"
