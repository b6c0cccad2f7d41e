#!/bin/sh
# The GNU Scientific Library's own tests.
set -eu
./configure --disable-shared CFLAGS=-O2 >&2
# Debian leaves out the manual's sources.
echo 'all check:' >doc/Makefile
make -j"$JOBS" >&2
make -j"$JOBS" --keep-going check >&2 || true
find . -name '*.trs' -exec grep -H :test-result: {} + | sort
