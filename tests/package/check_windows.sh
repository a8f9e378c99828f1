#!/usr/bin/env bash
# Has MinGW's compiler check the sources for Windows. Nothing is linked or run.
# It leaves out the files that include ITK, VTK, VkFFT or jxrlib, whose installed headers are Linux's own.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
# shellcheck source=packaging/install.sh
source packaging/install.sh
install_missing "${build_packages[@]}" g++-mingw-w64-x86-64-posix

native=/usr/include/$(g++ -dumpmachine)
flags=(-std=c++20 -fsyntax-only -Wall -Wextra -Werror -Wno-missing-field-initializers -Wno-subobject-linkage
    -I. -DNOMINMAX '-DVOXKILN_VERSION="0"' '-DVOXKILN_HELPER="0"' '-DVOXKILN_LIBRARY_TO_PROGRAMS="0"'
    -DCL_TARGET_OPENCL_VERSION=120)
for folder in /usr/include{,/stb,/nifti,/hdf5/serial} /usr/include/openjpeg-* "$native" "$native"/qt6{,/Qt{Core,Gui,Widgets,OpenGL}}; do
    flags+=(-idirafter "$folder")
done

status=0
for layer in core/*/ gui/model/ "gui/main_window.cpp gui/[!m]*" app/cli/; do
    echo "$layer"
    # shellcheck disable=SC2086 # a pattern
    find $layer -name '*.cpp' -not -path '*/itk/*' -not -exec grep -qE '#include <(vtk|vkFFT|itk|JXR)' {} ';' -print | sort |
        sed 's/.*/#include "&"/' | x86_64-w64-mingw32-g++-posix "${flags[@]}" -x c++ - || status=1
done
exit $status
