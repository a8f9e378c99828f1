#!/usr/bin/env bash
# Cross-builds the libraries for Windows from Debian's sources, into build/windows/prefix.
#   build_libraries.sh [PACKAGE]...   all of them if none is named
# A finished one is not built again, so after an interruption just start this again.
set -euo pipefail
# shellcheck source=packaging/windows/settings.sh
source "$(dirname "${BASH_SOURCE[0]}")/settings.sh"
# shellcheck source=packaging/windows/recipes.sh
source "$root/packaging/windows/recipes.sh"

# With lists of our own, so that the system's apt needs no entries for sources.
apt_options=(-qq -o Dir::Etc::sourcelist="$work/sources.list" -o Dir::Etc::sourceparts=/dev/null
    -o Dir::State::lists="$work/apt" -o Dir::Cache="$work/apt" -o APT::Sandbox::User=root)

list_sources() {
    mkdir -p "$work/apt/partial"
    # shellcheck disable=SC2016 # apt's own placeholders
    apt-get indextargets --format 'deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $(REPO_URI) $(RELEASE) main' \
        'Label: Debian' 'Release: bookworm' | sort -u | sed 'p; s/ bookworm / trixie /' >"$work/sources.list"
    apt-get "${apt_options[@]}" update
}

build_one() {
    mkdir -p "$work/sources/$1"
    cd "$work/sources/$1"
    [[ -e unpacked ]] || {
        rm -rf ./*
        list_sources
        apt-get "${apt_options[@]}" source --only-source "$1/${releases[$1]:-bookworm}"
        mv ./*/ tree
        touch unpacked
    }
    cd tree
    "recipe_${1//[.-]/_}"
    install -D debian/copyright "$prefix/licences/$1.txt"
    echo "$1=$(sed -n '0,/^Version: /s///p' ../*.dsc)" >"$prefix/built/$1"
}

install_missing "${build_packages[@]}" g++-mingw-w64-x86-64-posix libz-mingw-w64-dev wine wine64 dpkg-dev make nasm llvm libeigen3-dev
mkdir -p "$prefix"/{bin,built,include,lib/pkgconfig,share/cmake}
[[ -d $WINEPREFIX ]] || wine winecfg -v win10 2>/dev/null
borrow_headers
(($# > 0)) || set -- "${libraries[@]}"
for library; do
    [[ ! -e $prefix/built/$library ]] || continue
    echo "Building $library (at $((SECONDS / 60)) min)"
    # In the background, because only there does a failing command still end the function.
    build_one "$library" >"$work/$library.log" 2>&1 &
    wait $! || {
        tail -n 30 "$work/$library.log" >&2
        echo "$library failed; all of its output is in $work/$library.log" >&2
        exit 1
    }
done
