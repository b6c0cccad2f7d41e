#!/bin/sh
# zlib's own tests.
set -eu
./configure --static >&2
make -j"$JOBS" example minigzip >&2
make test | grep 'test OK'
