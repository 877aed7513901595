#!/usr/bin/env bash
# Prints the folder of a CUDA 13 toolkit. When the machine has none, gets NVIDIA's packages into .toolkit/.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)

# A toolkit needs NVRTC, ptxas itself and no script that calls it, and headers of version 13 or later.
is_toolkit() {
    local version
    [[ -x $1/bin/ptxas && -f $1/include/cuda.h ]] || return 1
    [[ $(head -c 1 "$1/bin/ptxas") != "#" ]] || return 1
    compgen -G "$1/lib*/libnvrtc.so*" >/dev/null || return 1
    version=$(awk '$1 == "#define" && $2 == "CUDA_VERSION" {print $3}' "$1/include/cuda.h")
    ((version >= 13000))
}

if [[ -n ${KASSAY_CUDA_ROOT:-} ]]; then
    if ! is_toolkit "$KASSAY_CUDA_ROOT"; then
        echo "KASSAY_CUDA_ROOT=$KASSAY_CUDA_ROOT lacks bin/ptxas, lib/libnvrtc.so or CUDA 13's include/cuda.h." >&2
        exit 1
    fi
    realpath --no-symlinks "$KASSAY_CUDA_ROOT"
    exit
fi

nvcc=$(command -v nvcc || true)
for root in "$checkout/.toolkit" "${CUDA_HOME:-}" /usr/local/cuda /usr/local/cuda-13* /opt/cuda "${nvcc%/bin/nvcc}"; do
    if [[ -n $root ]] && is_toolkit "$root"; then
        echo "$root"
        exit
    fi
done

echo "Found no CUDA 13 toolkit. To use one of your own, set KASSAY_CUDA_ROOT." >&2
"$checkout/scripts/install-packages.sh" download
"$checkout/scripts/get-toolkit.sh" "$checkout/.toolkit" >&2
echo "$checkout/.toolkit"
