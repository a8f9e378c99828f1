#!/usr/bin/env bash
# Makes build/dist/voxkiln-VERSION-linux-x86_64.tar.xz, which runs from any folder. Run it on Debian 12:
# the result needs a C library at least as new as that of the system that made it.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck source=packaging/install.sh
source "$root/packaging/install.sh"
# shellcheck source=packaging/licences.sh
source "$root/packaging/licences.sh"

# A graphics driver loads these too, and would fail on a copy that is older than its own system's.
left_to_the_system='^(ld-linux.*|lib(c|m|dl|rt|pthread|resolv|stdc\+\+|gcc_s|z|GL|GLX|EGL|OpenGL|GLdispatch|X11|X11-xcb|xcb|Xau|Xdmcp|xcb-(glx|randr|shm|sync|xfixes)|fontconfig|freetype|harfbuzz)\.so.*)$'
system=/usr/lib/x86_64-linux-gnu
bundled=()

# bundle FILE PLACE
bundle() {
    install -D "$1" "$tree/$2"
    bundled+=("$1")
}

# Follows what each file names itself. ldd would add the libraries of those that we leave out.
bundle_libraries_of() {
    local name file
    for name in $(patchelf --print-needed "$1"); do
        [[ $name =~ $left_to_the_system || $name == libpocl* || -e $tree/lib/$name ]] && continue
        file=$(ldd "$1" | awk -v name="$name" '$1 == name { print $3 }')
        bundle "$file" "lib/$name"
        bundle_libraries_of "$file"
    done
}

bundle_qt_plugins() {
    local plugin
    for plugin in platforms/libq{xcb,offscreen} xcbglintegrations/libqxcb-glx-integration \
        platforminputcontexts/libcomposeplatforminputcontextplugin; do
        bundle "$system/qt6/plugins/$plugin.so" "lib/qt/$plugin.so"
    done
    printf '[Paths]\nPrefix = ..\nPlugins = lib/qt\n' >"$tree/bin/qt.conf"
}

# core/device/bundled_driver.cpp loads it where the system has no driver.
bundle_cpu_driver() {
    local part
    bundle "$system/libpocl.so.2" lib/cpu-driver/libpocl.so.2
    for part in pocl/libpocl-devices-{basic,pthread}.so; do
        bundle "$system/$part" "lib/cpu-driver/$part"
    done
    bundle /usr/bin/x86_64-linux-gnu-ld.bfd lib/cpu-driver/ld.bfd
    install "$root/packaging/linux/link_kernel.sh" "$tree/lib/cpu-driver/ld"
    cp -r /usr/share/pocl "$tree/share"
}

binaries() {
    find "$tree/bin" "$tree/lib" -type f ! -name qt.conf ! -name ld
}

"$root/packaging/quickstart.sh" build
install_missing patchelf xz-utils
name=voxkiln-$("$root/build/bin/voxkiln" --version | grep -oE '[0-9]+(\.[0-9]+)+')-linux-x86_64
tree=$root/build/tarball/$name
rm -rf "$root/build/tarball"
cmake --install "$root/build" --prefix "$tree" --strip >/dev/null
# The C++ library is for those who have a compiler, and so can build it.
rm -r "${tree:?}"/{include,lib}

bundle_qt_plugins
bundle_cpu_driver
for file in "$tree"/bin/voxkiln* "${bundled[@]}"; do
    bundle_libraries_of "$file"
done
binaries | while read -r file; do
    up=$(realpath --relative-to="$(dirname "$file")" "$tree/lib")
    patchelf --set-rpath "\$ORIGIN:\$ORIGIN/$up" "$file"
done
cp "$root/packaging/linux/README.txt" "$tree"
copy_licences "$tree/share/doc/voxkiln/licences" "${bundled[@]}" "${compiled_in[@]}"

mkdir -p "$root/build/dist"
tar -C "$root/build/tarball" --owner=0 --group=0 -I 'xz -T0 -3' -cf "$root/build/dist/$name.tar.xz" "$name"
du -h "$root/build/dist/$name.tar.xz"
