#!/usr/bin/env bash
# Unpacks Debian's arm64 libraries into a folder, for cmake/aarch64.cmake. The machine's own packages stay as
# they are.
# usage: make-arm64-root.sh FOLDER
set -euo pipefail
root=$(realpath --canonicalize-missing "$1")
[[ -e $root/complete ]] && exit

libraries=(libjansson-dev nettle-dev libseccomp-dev libmicrohttpd-dev libsqlite3-dev zlib1g-dev libzstd-dev
    libcmocka-dev libnats-dev libarchive-dev libcsv-dev libiberty-dev libcurl4-openssl-dev libc6-dev libstdc++6)

arm64_apt() {
    apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)" \
        -o Dir::State="$root/apt" -o Dir::State::status=/dev/null -o Dir::Cache="$root/apt" \
        -o Debug::NoLocking=1 "$@"
}

mkdir -p "$root"/apt/{lists,archives}/partial
arm64_apt update
arm64_apt install --download-only --no-install-recommends "${libraries[@]}"
for package in "$root"/apt/archives/*.deb; do
    dpkg-deb --extract "$package" "$root"
done

# An absolute link would lead out of the folder, to this machine's own library.
find "$root" -type l -lname '/*' -print0 | while IFS= read -r -d '' link; do
    ln --symbolic --force --relative --no-dereference "$root$(readlink "$link")" "$link"
done
rm -rf "$root/apt"
touch "$root/complete"
