#!/usr/bin/env bash
# Tests the build for Windows under Wine, after packaging/windows/make_downloads.sh.
#   under_wine.sh [core] [files] [window] [downloads]   all of them if none is named
# Wine hands OpenCL on to this system's driver.
set -euo pipefail
# shellcheck source=packaging/windows/settings.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../packaging/windows/settings.sh"
bin=$work/voxkiln/bin

run_pytest() {
    /usr/bin/python3 -B -m pytest -q -p no:cacheprovider "$@"
}

test_core() {
    build_programs voxkiln voxkiln-core-tests
    wine "$bin/voxkiln.exe" selftest
    VOXKILN_TEST_SMALL=1 wine "$bin/voxkiln-core-tests.exe" --gtest_brief=1
}

test_files() {
    build_programs voxkiln voxkiln-io-tests
    wine "$bin/voxkiln-io-tests.exe" --gtest_brief=1
    # shellcheck disable=SC2016 # for the script that is written
    printf '#!/bin/sh\nexec wine "$0.exe" "$@"\n' >"$bin/voxkiln"
    chmod +x "$bin/voxkiln"
    VOXKILN_BINARY=$bin/voxkiln run_pytest "$root/tests/oracle/test_real_files.py" -k "shape_type or further"
}

# Our Qt and VTK are cut down, so these draw with them. The other suites need Python or a shell.
test_window() {
    build_programs voxkiln-gui-tests
    # On one display for all, because Wine's desktop outlives a program. The report goes to a file, since Qt
    # sends it to the debugger if there is no console.
    # shellcheck disable=SC2016 # for the inner shell
    QT_PLUGIN_PATH=$prefix/plugins xvfb-run --auto-servernum --server-args="-screen 0 1366x768x24" bash -ec '
        for suite in charts views volume content sweep presets; do
            wine "$0/voxkiln-gui-tests.exe" "$suite" -o "$0/report.txt,txt" || { cat "$0/report.txt"; exit 1; }
            grep ^Totals "$0/report.txt"
        done' "$bin"
}

test_downloads() {
    build_programs voxkiln-hold-open
    # Without our libraries on the path, so that a missing DLL shows.
    WINEPATH='' run_pytest "$root/tests/package/windows_downloads.py"
}

install_missing "${test_packages[@]}" xdotool
(($# > 0)) || set -- core files window downloads
wineserver --persistent=10 || true # it may be running already
for part; do
    "test_$part"
done
