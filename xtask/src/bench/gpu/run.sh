#!/bin/sh
# Runs Gridlift's corpus on this machine's GPU, beside cuBLAS and hand-written kernels.
#
#   ./run.sh [small|medium|large] [NAME...]
#
# Everything goes to results.txt, which `./x bench --gpu results.txt` turns into a table.
#
#   GRIDLIFT_DEVICE   the device; the default is cuda
#   PROFILE=1         also profiles each program's first kernels with ncu
set -eu
cd "$(dirname "$0")"

size=${1:-large}
case $size in
small | medium | large) ;;
*)
    echo "run.sh: the size is small, medium or large, not '$size'" >&2
    exit 2
    ;;
esac
[ $# -eq 0 ] || shift
for name; do
    if [ ! -x "lifted/$name" ]; then
        echo "run.sh: there is no program '$name' in $PWD/lifted" >&2
        exit 2
    fi
done
[ $# -gt 0 ] || set -- lifted/*
GRIDLIFT_DEVICE=${GRIDLIFT_DEVICE:-cuda}
export GRIDLIFT_DEVICE
calls=3
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# section TITLE COMMAND...: appends what the command prints, and its failure.
section() {
    printf '\n== %s\n' "$1" >>results.txt
    shift
    "$@" >>results.txt 2>&1 || echo "failed with status $?" >>results.txt
}

program() {
    expected=expected/$1.$size
    [ -f "$expected" ] || "plain/$1" "$size" >"$scratch/expected" 2>/dev/null || true
    [ -f "$expected" ] || expected=$scratch/expected
    : >"$scratch/log"
    GRIDLIFT_LOG=$scratch/log timeout 900 "lifted/$1" "$size" $calls >"$scratch/output" 2>"$scratch/errors" ||
        echo "failed with status $?" >>"$scratch/output"
    section "expected $1" cat "$expected"
    for part in output errors log; do
        section "$part $1" cat "$scratch/$part"
    done
    verdict='the same bits'
    cmp -s "$expected" "$scratch/output" || verdict='other bits, which the table holds against its tolerance'
    grep -q "\"device\":\"${GRIDLIFT_DEVICE%%:*}\"" "$scratch/log" || verdict="$verdict, but not on $GRIDLIFT_DEVICE"
    echo "$1: $verdict"
    if [ "${PROFILE:-0}" = 1 ]; then
        section "profile $1" ncu --launch-count 6 "lifted/$1" "$size"
    fi
}

compile_shape() {
    if grep -q cublasCreate "shapes/$1.cu"; then blas=-lcublas; else blas=-lm; fi
    nvcc -O3 -std=c++17 -arch=native --expt-relaxed-constexpr "shapes/$1.cu" "$blas" -lpthread \
        -o "$scratch/$1" >"$scratch/$1.messages" 2>&1
}

# The hand-written programs take any argument to mean their small sizes.
shape() {
    name=$1
    shift
    cat "$scratch/$name.messages"
    timeout 900 "$scratch/$name" "$@"
}

[ ! -f results.txt ] || mv results.txt "results.$(date +%s).txt"
section size echo "$size"
section calls echo $calls
section version cat version
section card nvidia-smi
for name; do
    program "${name##*/}"
done
if command -v nvcc >/dev/null; then
    if [ "$size" = large ]; then set --; else set -- small; fi
    for file in shapes/*.cu; do
        compile_shape "$(basename "$file" .cu)" &
    done
    wait
    for file in shapes/*.cu; do
        echo "$file"
        name=$(basename "$file" .cu)
        section "shape $name" shape "$name" "$@"
    done
else
    echo "there is no nvcc on PATH, so cuBLAS and the hand-written kernels are left out"
fi
echo "wrote $PWD/results.txt"
