#!/usr/bin/env bash
# Gets NVRTC, nvcc, the CUDA headers and CUTLASS from NVIDIA's own Python wheels. Installed as kassay-get-toolkit.
set -euo pipefail

wheels=(
    nvidia-cuda-nvrtc==13.0.88
    nvidia-cuda-nvcc==13.0.88
    nvidia-nvvm==13.0.88
    nvidia-cuda-crt==13.0.88
    nvidia-cuda-runtime==13.0.96
    nvidia-cuda-cccl==13.0.85
)
cutlass=nvidia-cutlass==4.2.0.0
part=cuda
size="400 MB"

if [[ ${1:-} == --cutlass ]]; then
    shift
    wheels=()
    part=cutlass
    size="30 MB"
fi

if (($# > 1)) || [[ ${1:-} == -* ]]; then
    echo "usage: $(basename "$0") [--cutlass] [FOLDER]"
    echo "Gets NVRTC, nvcc, the CUDA headers and CUTLASS, or with --cutlass only that."
    echo "The default folder is where the installed kassay looks."
    [[ $1 == -h || $1 == --help ]]
    exit
fi

destination=$(realpath --canonicalize-missing "${1:-$(dirname "$(realpath "$0")")/../lib/kassay/$part}")
if [[ -e $destination ]]; then
    echo "$destination exists already. Remove it to get it again." >&2
    exit 1
fi

echo "Getting NVIDIA's packages, under NVIDIA's licences, into $destination ($size): ${wheels[*]} $cutlass"

# The folder appears whole or not at all, so an interrupted download is simply made again.
mkdir -p "$(dirname "$destination")"
download=$(mktemp -d "$destination.XXXXXX")
trap 'rm -rf "$download"' EXIT
umask 022
PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --disable-pip-version-check --no-deps --no-compile \
    --only-binary=:all: --target "$download" "${wheels[@]}" "$cutlass"

result=$download/cutlass_library/source
rm -rf "$result/examples" "$result/test"
if [[ $part == cuda ]]; then
    mv "$result" "$download/nvidia/cu13/cutlass"
    result=$download/nvidia/cu13
    rm -f "$result"/lib/*.alt.so* # A second build of NVRTC, which kassay does not load.
fi
mv "$download"/*.dist-info "$result" # They hold the licences.
mv "$result" "$destination"
