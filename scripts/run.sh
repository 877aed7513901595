#!/usr/bin/env bash
# Serves until interrupted. A new database is given the bundled examples first.
# usage: run.sh PROGRAM DATABASE HOST:PORT
set -euo pipefail
kassay=$1 database=$2 listen=$3
url=http://$listen
examples=$(dirname "$0")/../examples/records.jsonl

answers() {
    curl --silent --noproxy '*' --max-time 2 --output /dev/null "$url/healthz"
}

if answers; then
    echo "Something answers at $url already. Choose another port: make run LISTEN=127.0.0.1:8081" >&2
    exit 1
fi

is_new=true
[[ -e $database ]] && is_new=false

"$kassay" serve --db "$database" --listen "$listen" &
server=$!
trap 'kill "$server" 2>/dev/null && wait "$server"' EXIT

until answers; do
    kill -0 "$server" 2>/dev/null || exit 1 # It has said why.
    sleep 0.1
done

if $is_new; then
    echo "Posting the bundled examples..."
    "$kassay" submit "$examples" --url "$url" --format table
fi

printf '\nkassay is serving, and its dashboard is at %s/ (Ctrl-C stops it)\n' "$url"
wait "$server"
