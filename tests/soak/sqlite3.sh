#!/bin/sh
# SQLite's quick tests.
set -eu
./configure CFLAGS=-O2 >&2
make -j"$JOBS" testfixture >&2
./testfixture test/veryquick.test --verbose=0 | sed -n 's/^\([0-9]* errors out of [0-9]* tests\).*/\1/p; /^!Failures/p'
