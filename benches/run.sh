#!/bin/sh
# Usage: run.sh [CASE...], in a folder written by `cargo xtask bench-pack`.
exec python3 "$(dirname "$0")/compare.py" "$@"
