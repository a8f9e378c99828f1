# How each library is built for Windows. build_libraries.sh sources this file, and calls a recipe in the
# library's source folder.
# shellcheck shell=bash disable=SC2034,SC2154

# Debian's source packages, each after those that it needs.
libraries=(
    mingw-w64 clfft googletest libdeflate libzstd lz4 liblzf c-blosc libcsv pugixml libpng1.6 libjpeg-turbo xz-utils libwebp lerc tiff
    giflib openh264 curl libzip libics jxrlib openjpeg2 libaec hdf5 insighttoolkit5 qt6-base glew freetype vtk9
)
# Not every mirror has the sources of Debian 12's version of these.
declare -A releases=([liblzf]=trixie [libics]=trixie [jxrlib]=trixie [libaec]=trixie [mingw-w64]=trixie)
cc=$host-gcc-posix

# with_cmake SOURCE_FOLDER OPTION...
with_cmake() {
    cmake -G Ninja -S "$1" -B ../objects --toolchain "$toolchain" -DCMAKE_INSTALL_PREFIX="$prefix" -DCMAKE_BUILD_TYPE=Release \
        -DCMAKE_{C,CXX}_STANDARD_INCLUDE_DIRECTORIES="$prefix/include" \
        -DCMAKE_{C,CXX}_FLAGS_RELEASE='-O2 -DNDEBUG' -DBUILD_SHARED_LIBS=ON -DBUILD_TESTING=OFF "${@:2}"
    cmake --build ../objects --parallel "$(nproc)" --target install
}

with_configure() {
    PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig:/usr/$host/lib/pkgconfig ./configure --host="$host" --prefix="$prefix" \
        --disable-static CC="$cc" CFLAGS=-O2 CPPFLAGS="-I$prefix/include" LDFLAGS="-L$prefix/lib" "$@"
}

# as_dll NAME ARGUMENT...   for a library of a few files, whose own build does not know Windows
as_dll() {
    "$cc" -O2 -w -shared -o "$prefix/bin/lib$1.dll" "-Wl,--out-implib,$prefix/lib/lib$1.dll.a" "${@:2}"
}

# Libraries that are only headers are the same on every system.
borrow_headers() {
    ln -sf /usr/include/{CL,CLI,boost,eigen3,nifti,nlohmann,stb,utf8cpp,utf8,utf8.h,nanoflann.hpp,vkFFT.h,xxhash.h} "$prefix/include"
    cp -r /usr/share/cmake/{CLI11,nlohmann_json} "$prefix/share/cmake"
    cp -r /usr/share/eigen3 "$prefix/share"
    # Windows ignores the case of names, and so some sources do.
    for name in SDKDDKVer Windows Winsock2 WinSock2 Shlwapi Rpc DbgHelp; do
        echo "#include <${name,,}.h>" >"$work/header"
        install -C "$work/header" "$prefix/include/$name.h"
    done
    # OpenCL.dll comes with a driver. It is loaded on first use, so that the programs also start without it.
    [[ -e $prefix/lib/libOpenCL.a ]] || {
        { echo EXPORTS && grep -ohP '^cl\w+(?=\()' /usr/include/CL/cl.h | sort -u; } >"$work/OpenCL.def"
        "$host-dlltool" --input-def "$work/OpenCL.def" --dllname OpenCL.dll --output-delaylib "$prefix/lib/libOpenCL.a"
    }
}

# MinGW's own opendir takes no path of more than 260 letters. settings.sh links this one in its place.
recipe_mingw_w64() {
    sed -i 's/szFullPath\[MAX_PATH\]/szFullPath[32768]/; s/szPath, MAX_PATH/szPath, 32768/' mingw-w64-crt/misc/dirent.c
    "$cc" -O2 -c mingw-w64-crt/misc/wdirent.c -o "$prefix/lib/long_opendir.o"
}

recipe_clfft() {
    with_cmake src -DBUILD_SHARED_LIBS=OFF -DBUILD_{CLIENT,TEST,EXAMPLES,CALLBACK_CLIENT,LOADLIBRARIES}=OFF -DSUFFIX_LIB= \
        -DOPENCL_INCLUDE_DIRS="$prefix/include" -DOPENCL_LIBRARIES="$prefix/lib/libOpenCL.a" \
        -DCMAKE_CXX_STANDARD=11 -DCMAKE_CXX_FLAGS='-w -fpermissive -DUNICODE -D_UNICODE -DCL_TARGET_OPENCL_VERSION=120'
    mv "$prefix"/lib/import/libclFFT.a "$prefix/lib"
    sed -i "1i #define CLFFT_STATIC" "$prefix/include/clFFT.h"
}

recipe_googletest() { with_cmake . -DBUILD_SHARED_LIBS=OFF -DCMAKE_CXX_FLAGS_RELEASE=-O0; }

recipe_libdeflate() {
    as_dll deflate -I. -DBUILDING_LIBDEFLATE -DLIBDEFLATE_DLL lib/*.c lib/x86/*.c
    cp libdeflate.h "$prefix/include"
}

recipe_libzstd() { with_cmake build/cmake -DZSTD_BUILD_{STATIC,PROGRAMS}=OFF -DZSTD_LEGACY_SUPPORT=OFF; }
recipe_lz4() { with_cmake build/cmake -DLZ4_BUILD_{CLI,LEGACY_LZ4C}=OFF; }

recipe_liblzf() {
    as_dll lzf lzf_d.c
    install -D lzf.h "$prefix/include/liblzf/lzf.h"
}

recipe_c_blosc() { with_cmake . -DCMAKE_C_FLAGS=-mxsave -DBUILD_{STATIC,TESTS,FUZZERS,BENCHMARKS}=OFF -DPREFER_EXTERNAL_{LZ4,ZLIB,ZSTD}=ON; }

recipe_libcsv() {
    as_dll csv libcsv.c
    cp csv.h "$prefix/include"
}

recipe_pugixml() { with_cmake . -DBUILD_SHARED_LIBS=OFF; }
recipe_libpng1_6() { with_cmake . -DPNG_{STATIC,TESTS,EXECUTABLES}=OFF; }
recipe_libjpeg_turbo() { with_cmake . -DENABLE_STATIC=OFF -DWITH_TURBOJPEG=OFF; }
recipe_xz_utils() { with_configure --disable-{xz,xzdec,lzmadec,lzmainfo,scripts,doc,nls} && make -C src/liblzma -j"$(nproc)" install; }
recipe_libwebp() { with_cmake . -DWEBP_BUILD_{ANIM_UTILS,CWEBP,DWEBP,GIF2WEBP,IMG2WEBP,VWEBP,WEBPINFO,WEBPMUX,LIBWEBPMUX,EXTRAS}=OFF; }
recipe_lerc() { with_cmake .; }
recipe_tiff() { with_cmake . -Dtiff-{tools,tests,contrib,docs}=OFF -Dcxx=OFF; }

recipe_giflib() {
    as_dll gif dgif_lib.c egif_lib.c gifalloc.c gif_err.c gif_hash.c openbsd-reallocarray.c quantize.c
    cp gif_lib.h "$prefix/include"
}

recipe_openh264() {
    make -j"$(nproc)" OS=mingw_nt ARCH=x86_64 CC="$cc" CXX="$host-g++-posix" AR="$host-ar" PREFIX="$prefix" install-static
}

# Windows' own TLS, and so its certificates.
recipe_curl() { with_cmake . -DBUILD_CURL_EXE=OFF -DHTTP_ONLY=ON -DCURL_USE_SCHANNEL=ON -DCURL_USE_{LIBSSH2,LIBPSL}=OFF -DENABLE_UNICODE=ON; }
recipe_libzip() { with_cmake . -DBUILD_{TOOLS,REGRESS,EXAMPLES,DOC}=OFF; }
recipe_libics() { with_cmake .; }

recipe_jxrlib() {
    local includes=(common/include image/sys jxrgluelib)
    sed -i 's/#if __LP64__/#if 1/' image/sys/ansi.h # pointers have 64 bits, though a long has not
    sed -i 's/\b_byteswap_ulong/swapped_bytes/' image/{sys/strcodec,decode/segdec}.c # Windows has one of that name
    as_dll jxr -UWIN32 -D__ANSI__ -DDISABLE_PERF_MEASUREMENT "${includes[@]/#/-I}" image/{sys,decode,encode}/*.c jxrgluelib/*.c
    install -D -t "$prefix/include/jxrlib" common/include/*.h image/sys/*.h jxrgluelib/*.h
    # It would hide Windows' own header of that name.
    mv "$prefix"/include/jxrlib/{,jxr_}guiddef.h
    sed -i 's/<guiddef.h>/<jxr_guiddef.h>/' "$prefix"/include/jxrlib/*.h
    printf 'Name: libjxr\nDescription: JPEG XR\nVersion: 1.2\nLibs: -L%s -ljxr\nCflags: -I%s -UWIN32 -D__ANSI__\n' \
        "$prefix/lib" "$prefix/include/jxrlib" >"$prefix/lib/pkgconfig/libjxr.pc"
}

recipe_openjpeg2() { with_cmake . -DBUILD_{CODEC,STATIC_LIBS}=OFF -DBUILD_PKGCONFIG_FILES=ON; }

# Debian's patch breaks its CMake files.
recipe_libaec() {
    sed 's/@PROJECT_VERSION_[A-Z]*@/0/g' include/libaec.h.in >include/libaec.h
    touch include/config.h
    as_dll sz -Iinclude src/{decode,encode,encode_accessors,sz_compat,vector}.c
    cp include/{libaec,szlib}.h "$prefix/include"
}

recipe_hdf5() {
    sed -i '\|<sys/wait.h>|d' src/H5private.h
    # It looks for the output of its probes there, and they write into the current folder.
    mkdir -p ../objects
    cd ../objects || return
    with_cmake ../tree -DONLY_SHARED_LIBS=ON -DHDF5_BUILD_{TOOLS,UTILS,EXAMPLES,HL_LIB,CPP_LIB}=OFF -DHDF5_DISABLE_COMPILER_WARNINGS=ON \
        -DHDF5_ENABLE_{Z_LIB,SZIP}_SUPPORT=ON -DCMAKE_C_FLAGS_RELEASE='-O1 -DNDEBUG'
    cd ../tree || return
}

# Only its readers are used, and those mostly read headers, so little is lost by optimising less.
recipe_insighttoolkit5() {
    with_cmake . -DBUILD_{SHARED_LIBS,EXAMPLES}=OFF -DITK_BUILD_DEFAULT_MODULES=OFF -DModule_ITKIO{NRRD,PNG,JPEG,BMP,GDCM,VTK}=ON \
        -DITK_USE_SYSTEM_{PNG,JPEG,ZLIB,EIGEN}=ON -DITK_SKIP_PATH_LENGTH_CHECKS=ON -DITK_FORBID_DOWNLOADS=ON \
        -DCMAKE_{C,CXX}_FLAGS_RELEASE='-O1 -DNDEBUG -w'
}

# As DLLs, so that users can replace them, as Qt's licence asks. Debian's own Qt gives moc and the other tools.
recipe_qt6_base() {
    # Debian has removed the header for drawing tablets. A pen then works as a mouse. The list of fonts
    # from DirectWrite, which is not the default, goes with Direct2D.
    sed -i -E 's/QT_CONFIG\((tabletevent|directwrite3)\)/0/; s/QT_FEATURE_tabletevent/FALSE/' \
        src/plugins/platforms/windows/{*.cpp,*.h,CMakeLists.txt}
    with_cmake . -DQT_HOST_PATH=/usr -DQT_HOST_PATH_CMAKE_DIR=/usr/lib/x86_64-linux-gnu/cmake -DINPUT_opengl=desktop \
        -DFEATURE_{network,sql,xml,dbus,itemmodeltester,concurrent,printsupport,vulkan,direct2d,zstd,pdf,jpeg,gif,ico,tuiotouch}=OFF \
        -DFEATURE_{textmarkdownreader,textmarkdownwriter,textodfwriter,mdiarea,wizard,calendarwidget,datetimeedit}=OFF \
        -DFEATURE_{lcdnumber,dial,columnview,toolbox,undoview,splashscreen,datawidgetmapper,androiddeployqt}=OFF \
        -DQT_USE_DEFAULT_CMAKE_OPTIMIZATION_FLAGS=ON -DCMAKE_{C,CXX}_FLAGS_RELEASE='-O1 -DNDEBUG -w'
}

recipe_glew() {
    sed -i s/DllMainCRTStartup/unused_entry/ src/glew.c # the C library has the real one
    as_dll glew32 -DGLEW_BUILD -DGLEW_NO_GLU -Iinclude src/glew.c -lopengl32
    cp -r include/GL "$prefix/include"
}

recipe_freetype() { with_cmake . -DFT_DISABLE_{BZIP2,PNG,HARFBUZZ,BROTLI}=ON; }

# VTK only sets up what the graphics card draws, so it is not optimised.
recipe_vtk9() {
    # One chart that we do not use would bring a quarter more code.
    sed -i /ParallelCoordinates/d Charts/Core/CMakeLists.txt
    sed -i /InfovisCore/d Charts/Core/vtk.module
    # Its algorithms are compiled only for the arrays that we give them, and it lacks the range functions for those.
    grep -q vtkFloatArray Common/Core/vtkGenericDataArray.cxx || printf '%s\n' '#include "vtk'{Float,Double}'Array.h"' \
        'namespace vtkDataArrayPrivate { VTK_INSTANTIATE_VALUERANGE_ARRAYTYPE(vtk'{Float,Double}'Array, double) }' >>Common/Core/vtkGenericDataArray.cxx
    # These classes, its two programs, and MinGW's own ar would take many minutes.
    sed -i 's/^if (NOT ANDROID AND$/if (FALSE AND/; s/^if (WIN32 AND (NOT CMAKE_CROSS/if (FALSE AND (NOT CMAKE_CROSS/' Rendering/OpenGL2/CMakeLists.txt
    sed -i '/^  vtk\(ExprTkFunctionParser\|ArrayCalculator\)$/d' {Common/Misc,Filters/Core}/CMakeLists.txt
    with_cmake . -DCMAKE_{C,CXX}_CREATE_STATIC_LIBRARY='llvm-ar rcs <TARGET> <OBJECTS>' \
        -DBUILD_SHARED_LIBS=OFF -DVTK_GROUP_ENABLE_{StandAlone,Rendering}=DONT_WANT \
        -DVTK_MODULE_ENABLE_VTK_{RenderingVolumeOpenGL2,ChartsCore}=YES -DVTK_ENABLE_{WRAPPING,LOGGING,REMOTE_MODULES}=OFF \
        -DVTK_MODULE_USE_EXTERNAL_VTK_{glew,freetype,zlib,utf8,pugixml}=ON -DVTK_DISPATCH_AOS_ARRAYS=OFF \
        -DvtkArrayDispatch_extra_arrays='vtkFloatArray;vtkDoubleArray' -DvtkArrayDispatch_extra_headers='vtkFloatArray.h;vtkDoubleArray.h' \
        -DVTK_SMP_ENABLE_STDTHREAD=OFF -DCMAKE_{C,CXX}_FLAGS_RELEASE='-O0 -DNDEBUG -w -Wa,-mbig-obj'
}
