#!/usr/bin/env bash
# Installs what is missing on Debian or Ubuntu, builds Voxkiln, and then:
#   quickstart.sh          opens the app on the built-in sample
#   quickstart.sh FILE     opens the app on that stack
#   quickstart.sh test     runs all tests
#   quickstart.sh build    stops there
#   quickstart.sh manual   builds only the manual's site
#   quickstart.sh package  makes a .deb to install
# Without a display, the first two filter the stack on the command line instead.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
bin=$root/build/bin
# shellcheck source=packaging/install.sh
source "$root/packaging/install.sh"

fail() {
    echo "quickstart: $1" >&2
    exit "${2:-1}"
}

# Compiling a batch of sources takes up to 2 GB.
job_count() {
    local by_memory
    by_memory=$(awk '/^MemAvailable:/ { print int($2 / 2000000) }' /proc/meminfo 2>/dev/null || true)
    by_memory=${by_memory:-2}
    echo $((by_memory < 1 ? 1 : by_memory < $(nproc) ? by_memory : $(nproc)))
}

build() {
    local log=$root/build/configure.log
    echo "Building in $root/build; the first time takes some minutes."
    mkdir -p "$root/build"
    # ITK prints pages of harmless notes, hence the log.
    if ! cmake -S "$root" --preset default -DVOXKILN_TESTS="$1" \
        -DVOXKILN_WERROR="${VOXKILN_WERROR:-OFF}" >"$log" 2>&1; then
        tail -n 40 "$log" >&2
        fail "CMake could not set up the build; all of its output is in $log"
    fi
    cmake --build "$root/build" --parallel "$(job_count)" --target "${2:-all}"
}

run_tests() {
    if [[ -z ${VOXKILN_TEST_DATA:-} && -f $root/../shared/data/expected.json ]]; then
        VOXKILN_TEST_DATA=$(cd "$root/../shared/data" && pwd)
        export VOXKILN_TEST_DATA
    fi
    [[ -n ${VOXKILN_TEST_DATA:-} ]] || echo "VOXKILN_TEST_DATA is not set: the tests on real files will be skipped."
    ctest --test-dir "$root/build" --output-on-failure --no-tests=error --parallel "$(job_count)"
}

filter_without_display() {
    local input=${1:-} folder=$root/build/quickstart
    mkdir -p "$folder"
    echo "There is no display, so a median and a Gaussian run on the command line."
    if [[ -z $input ]]; then
        input=$folder/sample.tif
        "$bin/voxkiln" sample "$input" --overwrite
    fi
    local name=${input##*/}
    local output=$folder/${name%%.*}-filtered.tif
    "$bin/voxkiln" run "$input" "$output" --step "median size=3" --step "gaussian sigma=1" --overwrite
    echo "The result is in $output"
}

(($# <= 1)) || fail "expected one file, 'test', 'build', 'manual' or 'package'; put a name with spaces in quotes" 2
case ${1:-} in
    -h | --help)
        sed -n '2,9s/^# \?//p' "${BASH_SOURCE[0]}"
        ;;
    build)
        install_missing "${build_packages[@]}"
        build OFF
        ;;
    manual)
        install_missing "${build_packages[@]}"
        build OFF voxkiln_manual
        echo "The manual is in $root/build/share/doc/voxkiln/manual"
        ;;
    package)
        install_missing "${build_packages[@]}" "${packaging_packages[@]}"
        build OFF
        (cd "$root/build" && cpack)
        echo "To install it: sudo apt-get install $root/build/voxkiln_*.deb"
        ;;
    test)
        install_missing "${build_packages[@]}" "${test_packages[@]}"
        build ON
        run_tests
        ;;
    *)
        [[ -z ${1:-} || -e $1 ]] || fail "there is no file '$1'"
        install_missing "${build_packages[@]}"
        build OFF
        if [[ -z ${DISPLAY:-}${WAYLAND_DISPLAY:-} ]]; then
            filter_without_display "$@"
        else
            exec "$bin/voxkiln-gui" "${1:---sample}"
        fi
        ;;
esac
