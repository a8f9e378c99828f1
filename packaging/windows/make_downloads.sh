#!/usr/bin/env bash
# Makes a zip and an installer for 64-bit Windows in build/dist. Run it on Debian 12.
set -euo pipefail
# shellcheck source=packaging/windows/settings.sh
source "$(dirname "${BASH_SOURCE[0]}")/settings.sh"
# shellcheck source=packaging/licences.sh
source "$root/packaging/licences.sh"
from_debian=()

# bundle FILE PLACE   with the DLLs that it needs and that Windows does not have
bundle() {
    local name folder
    install -D "$1" "$tree/$2"
    "$host-strip" "$tree/$2"
    [[ $1 != /usr/* ]] || from_debian+=("$1")
    for name in $("$host-objdump" -p "$tree/$2" | sed -n 's/^\tDLL Name: //p'); do
        for folder in "${dll_folders[@]}"; do
            [[ ! -e $folder/$name || -e $tree/bin/$name ]] || bundle "$folder/$name" "bin/$name"
        done
    done
}

copy_licences_of_libraries() {
    copy_licences "$1" "${from_debian[@]}" "${compiled_in[@]}" /usr/include/nifti/nifti2.h
    cp "$prefix"/licences/* "$1"
    cat "$prefix"/built/* >>"$1/README.txt"
    rm "$1/googletest.txt"
    sed -i /^googletest=/d "$1/README.txt"
}

# The uninstaller names each file, so that it spares whatever else a user keeps in the folder.
# shellcheck disable=SC2016 # NSIS's own variable
list_for_installer() {
    echo '!macro RemoveFiles'
    find "$tree" -mindepth 1 -depth -type d -printf 'RMDir "$INSTDIR/%P"\n' -o -printf 'Delete "$INSTDIR/%P"\n' | tr / '\134'
    echo '!macroend'
    echo '!macro ForEachExtension ACTION'
    { printf '%s\n' tif tiff && sed -n 's/.*<glob pattern="\*\.\([a-z0-9]*\)".*/\1/p' "$root/packaging/linux/mime-types.xml"; } |
        sed 's/.*/!insertmacro ${ACTION} .&/'
    echo '!macroend'
}

"$root/packaging/windows/build_libraries.sh"
install_missing nsis zip
build_programs voxkiln voxkiln-gui voxkiln_manual
version=$(sed -n 's/^CMAKE_PROJECT_VERSION:STATIC=//p' "$work/voxkiln/CMakeCache.txt")
name=voxkiln-$version-windows-x86_64
tree=$work/download/$name
rm -rf "$work/download"

for program in voxkiln{,-gui,-helper}.exe; do
    bundle "$work/voxkiln/bin/$program" "bin/$program"
done
bundle "$prefix/plugins/platforms/qwindows.dll" bin/platforms/qwindows.dll
cp -r "$work/voxkiln/share" "$tree"
cp "$root"/{LICENSE,CHANGELOG.md} "$tree/share/doc/voxkiln"
cp "$root/packaging/windows/README.txt" "$tree"
copy_licences_of_libraries "$tree/share/doc/voxkiln/licences"

mkdir -p "$root/build/dist"
rm -f "$root/build/dist/$name.zip"
(cd "$work/download" && zip -qr "$root/build/dist/$name.zip" "$name")
list_for_installer >"$work/download/lists.nsh"
makensis -V2 -WX -DVERSION="$version" -DTREE="$tree" -DLISTS="$work/download/lists.nsh" \
    -DOUTPUT="$root/build/dist/$name-setup.exe" "$root/packaging/windows/installer.nsi"
du -h "$root/build/dist/$name"*
