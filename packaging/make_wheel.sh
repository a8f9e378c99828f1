#!/usr/bin/env bash
# Makes a manylinux wheel in build/dist, which pip installs without a compiler. Run it on Debian 12.
#   make_wheel.sh [PYTHON]...   one wheel for each interpreter; the system's if none is named
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=packaging/install.sh
source "$root/packaging/install.sh"
# shellcheck source=packaging/licences.sh
source "$root/packaging/licences.sh"
work=$root/build/wheel

install_missing "${build_packages[@]}" python3-dev python3-venv pybind11-dev
"$root/packaging/quickstart.sh" manual
/usr/bin/python3 -m venv "$work/tools"
"$work/tools/bin/pip" install --quiet --disable-pip-version-check auditwheel patchelf wheel
mkdir -p "$root/build/dist"

for python in "${@:-/usr/bin/python3}"; do
    rm -rf "$work"/{plain,repaired,unpacked,builder}
    "$python" -m venv "$work/builder"
    "$work/builder/bin/pip" wheel --quiet --disable-pip-version-check --no-deps "$root" --wheel-dir "$work/plain" \
        --config-settings=build-dir="$work/build" --config-settings=cmake.define.VOXKILN_ITK=ON
    # The loader is the system's or conda's, because only that one knows where its drivers are.
    PATH=$work/tools/bin:$PATH auditwheel repair --exclude libOpenCL.so.1 --wheel-dir "$work/repaired" "$work"/plain/*.whl \
        2>"$work/auditwheel.log"
    "$work/tools/bin/wheel" unpack --dest "$work/unpacked" "$work"/repaired/*.whl >/dev/null
    tree=$(echo "$work"/unpacked/*)
    # auditwheel has put a hash into the name of each library.
    mapfile -t bundled < <(find "$tree/voxkiln.libs" -type f -printf '%f\n' | sed -E 's/-[0-9a-f]{8}\././' |
        xargs -I{} find /usr/lib -maxdepth 2 -name {})
    copy_licences "$tree/voxkiln/licences" "${bundled[@]}" "${compiled_in[@]}" /usr/include/pybind11/pybind11.h
    cp -r "$root/build/share/doc/voxkiln/manual" "$tree/voxkiln"
    "$work/tools/bin/wheel" pack --dest-dir "$root/build/dist" "$tree"
done
