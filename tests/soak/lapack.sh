#!/bin/sh
# The reference BLAS and its own tests.
set -eu
sed "s|^FC *=.*|FC = $FC|; s|-frecursive||" make.inc.example >make.inc
make -j"$JOBS" blaslib >&2
make -j"$JOBS" blas_testing >&2
cat BLAS/TESTING/*.out | grep -E 'PASS|FAIL|FATAL'
