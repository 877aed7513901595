#!/usr/bin/env bash
# Installs the Debian or Ubuntu packages of the named groups that are missing, and says so first.
# usage: install-packages.sh build|test|lint|package|cross|download...
set -euo pipefail

packages_of() {
    case $1 in
    build)
        echo gcc g++ libc6-dev cmake ninja-build pkg-config curl libjansson-dev nettle-dev libseccomp-dev \
            libmicrohttpd-dev libsqlite3-dev zlib1g-dev libzstd-dev libcmocka-dev libjs-chart.js \
            libjs-highlight.js libnats-dev libarchive-dev libcsv-dev libiberty-dev
        # Any of libcurl's flavours will do, and they conflict with each other.
        pkg-config --exists libcurl 2>/dev/null || echo libcurl4-openssl-dev
        ;;
    test)
        echo python3 python3-venv git nats-server openssl
        # Ubuntu has Chromium only as a snap. There the dashboard's tests skip until one is installed.
        if grep -qx 'ID=debian' /etc/os-release; then echo chromium chromium-driver; fi
        packages_of package
        ;;
    lint)
        echo python3 python3-venv git clang-format clang-tidy shellcheck node-typescript
        echo eslint node-chalk node-js-yaml node-strip-ansi node-text-table
        ;;
    package) echo dpkg-dev file ;;
    cross) echo gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user ;;
    download) echo python3 python3-pip ca-certificates ;;
    *)
        echo "There is no group of packages named $1." >&2
        return 2
        ;;
    esac
}

is_installed() {
    [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]
}

wanted=$(for group in "$@"; do packages_of "$group" || exit; done)

if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu, so nothing is installed. You need the equivalents of: ${wanted//$'\n'/ }" >&2
    exit 0
fi

missing=()
for package in $wanted; do
    is_installed "$package" || missing+=("$package")
done
((${#missing[@]} > 0)) || exit 0

as_root=()
((EUID == 0)) || as_root=(sudo)
echo "Installing missing packages with ${as_root[*]:+sudo }apt-get: ${missing[*]}" >&2
if ((EUID != 0)) && ! command -v sudo >/dev/null; then
    echo "There is no sudo here. Install them as root, then try again." >&2
    exit 1
fi

# One broken source, such as a stale third-party one, should not stop packages that the others have.
"${as_root[@]}" apt-get update -qq >&2 || true
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >&2
