#!/bin/sh
# SQLite's quick tests.
set -eu
./configure CFLAGS=-O2 >&2
make -j"$JOBS" testfixture >&2
# They stop if a file without permissions can be read, so root gives up that right.
[ "$(id -u)" != 0 ] || set -- setpriv --bounding-set=-dac_override,-dac_read_search
"$@" ./testfixture test/veryquick.test --verbose=0 | sed -n 's/^\([0-9]* errors out of [0-9]* tests\).*/\1/p; /^!Failures/p'
