#!/usr/bin/env bash
# Gets NVRTC, ptxas and the CUDA headers from NVIDIA's own Python wheels. Installed as kassay-get-toolkit.
set -euo pipefail

wheels=(
    nvidia-cuda-nvrtc==13.0.88
    nvidia-cuda-nvcc==13.0.88
    nvidia-cuda-crt==13.0.88
    nvidia-cuda-runtime==13.0.96
    nvidia-cuda-cccl==13.0.85
)

if (($# > 1)) || [[ ${1:-} == -* ]]; then
    echo "usage: $(basename "$0") [FOLDER]"
    echo "Gets NVRTC, ptxas and the CUDA headers. The default folder is where the installed kassay looks."
    [[ $1 == -h || $1 == --help ]]
    exit
fi

destination=$(realpath --canonicalize-missing "${1:-$(dirname "$(realpath "$0")")/../lib/kassay/cuda}")
if [[ -e $destination ]]; then
    echo "$destination exists already. Remove it to get the toolkit again." >&2
    exit 1
fi

echo "Getting NVIDIA's CUDA 13.0 packages, under NVIDIA's licence, into $destination (250 MB): ${wheels[*]}"

# The toolkit appears whole or not at all, so an interrupted download is simply made again.
mkdir -p "$(dirname "$destination")"
download=$(mktemp -d "$destination.XXXXXX")
trap 'rm -rf "$download"' EXIT
umask 022
PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --disable-pip-version-check --no-deps \
    --only-binary=:all: --target "$download" "${wheels[@]}"

toolkit=$download/nvidia/cu13
rm -f "$toolkit"/lib/*.alt.so* # A second build of NVRTC, which kassay does not load.
mv "$download"/*.dist-info "$toolkit" # They hold the licences.
mv "$toolkit" "$destination"
