#!/bin/sh
# The project's tasks. `./x help` lists them; the logic is in xtask/.
set -eu
cd "$(dirname "$0")"
exec cargo run --quiet --release --package xtask -- "$@"
