# What the scripts for Windows share. They source this file.
# shellcheck shell=bash disable=SC2034
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck source=packaging/install.sh
source "$root/packaging/install.sh"

work=$root/build/windows
prefix=$work/prefix
host=x86_64-w64-mingw32
toolchain=$root/packaging/windows/toolchain.cmake
# Where the DLLs are: ours, Debian's zlib and threads, and the compiler's.
dll_folders=("$prefix/bin" "/usr/$host/lib" "/usr/$host/bin" "/usr/lib/gcc/$host/12-posix")
WINEPATH=$(printf '%s;' "${dll_folders[@]}")
export WINEPATH WINEPREFIX=$work/wine WINEDEBUG=-all LC_ALL=C.UTF-8

# build_programs TARGET...   into $work/voxkiln/bin
build_programs() {
    cmake -G Ninja -S "$root" -B "$work/voxkiln" --toolchain "$toolchain" -DCMAKE_UNITY_BUILD=ON \
        -DVOXKILN_WERROR=ON -DVOXKILN_PYTHON=OFF \
        -DCMAKE_EXE_LINKER_FLAGS="-static-libstdc++ $prefix/lib/long_opendir.o" \
        -DQT_HOST_PATH=/usr -DQT_HOST_PATH_CMAKE_DIR=/usr/lib/x86_64-linux-gnu/cmake >"$work/voxkiln.log"
    cmake --build "$work/voxkiln" --parallel "$(nproc)" --target "$@"
}
