#!/bin/sh
# libjpeg-turbo's own tests, with its loops in C rather than in assembly.
set -eu
cmake -B build -DCMAKE_BUILD_TYPE=Release -DWITH_SIMD=OFF -DENABLE_SHARED=OFF >&2
cmake --build build -j"$JOBS" >&2
ctest --test-dir build | grep -E 'tests passed|\(Failed\)|\(SEGFAULT\)'
