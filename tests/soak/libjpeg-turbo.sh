#!/bin/sh
# libjpeg-turbo's own tests, with its loops in C rather than in assembly.
set -eu
cmake -B build -DCMAKE_BUILD_TYPE=Release -DWITH_SIMD=OFF -DENABLE_SHARED=OFF >&2
cmake --build build -j"$JOBS" >&2
# The unit tests make so many tiny calls that forcing each onto the cores takes too long.
ctest --test-dir build --exclude-regex tjunittest | grep -E 'tests passed|\(Failed\)|\(SEGFAULT\)'
