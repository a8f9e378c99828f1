#!/usr/bin/env bash
# Runs every operation's kernels, for GPUs and for CPUs, in Oclgrind: it checks each access and call, and
# looks for races. The device has work-groups of 256 and 32 KiB of local memory.
# usage: tests/oclgrind.sh [gpu | cpu | images | libraries]...      VOXKILN_CORE_TESTS names another build
set -euo pipefail

tests=${VOXKILN_CORE_TESTS:-$(dirname "${BASH_SOURCE[0]}")/../build/bin/voxkiln-core-tests}
log=$(mktemp)
trap 'rm -f "$log"' EXIT

# Oclgrind reports races inside VkFFT, so the operations that call it run without that check.
transforming=(fft power_spectrum convolve richardson_lucy wiener beam_propagation scattering)
libraries=$(printf '*Conformance*/GPU_%s:' "${transforming[@]}")

check() {
    local filter=$1
    shift
    VOXKILN_TEST_SMALL=1 VOXKILN_DEVICE=0 oclgrind --max-wgsize 256 --local-mem-size 32768 --check-api \
        --log "$log" "$@" "$tests" --gtest_filter="$filter"
    # It exits with 0 whatever it finds.
    if [[ -s $log ]]; then
        head -n 80 "$log"
        exit 1
    fi
}

(($# > 0)) || set -- gpu cpu images libraries
for part; do
    case $part in
    gpu) check "Rays.*:TwoFactors.*:*Conformance*/GPU_*:-$libraries" --num-threads 1 --data-races ;;
    cpu) check 'CpuKernels.*:*Conformance*/CPU_*' --num-threads 1 --data-races ;;
    images) check '*Images*' --num-threads 1 --data-races ;;
    libraries) check "$libraries" ;;
    *)
        echo "usage: $0 [gpu | cpu | images | libraries]..." >&2
        exit 2
        ;;
    esac
done
