#!/bin/sh
# Usage: dawn.sh [CASE...], in the `dawn` folder written by `cargo xtask bench-pack --dawn`.
set -eu
here=$(dirname "$0")
unpacked=$(mktemp -d)
trap 'rm -rf "$unpacked"' EXIT
trap 'exit 1' HUP INT TERM

unpack() {
    if command -v xz >/dev/null; then
        xz --decompress
    else
        python3 -c 'import lzma, sys; sys.stdout.buffer.write(lzma.decompress(sys.stdin.buffer.read()))'
    fi <"$here/$1.xz" >"$unpacked/$1"
}

unpack node
unpack dawn.node
chmod +x "$unpacked/node"
"$unpacked/node" "$here/dawn.mjs" "$unpacked/dawn.node" "$@"
