# Cross-compiles for 64-bit Windows with MinGW, against what build_libraries.sh has made.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc-posix)
set(CMAKE_CXX_COMPILER x86_64-w64-mingw32-g++-posix)
set(CMAKE_RC_COMPILER x86_64-w64-mingw32-windres)
set(CMAKE_CROSSCOMPILING_EMULATOR wine)

get_filename_component(windows_prefix ${CMAKE_CURRENT_LIST_DIR}/../../build/windows/prefix ABSOLUTE)
# The libraries' messages name their source files, and should not name the folder that they were built in.
get_filename_component(windows_work ${windows_prefix} DIRECTORY)
set(CMAKE_C_FLAGS_INIT -fmacro-prefix-map=${windows_work}/=)
set(CMAKE_CXX_FLAGS_INIT ${CMAKE_C_FLAGS_INIT})
set(CMAKE_FIND_ROOT_PATH ${windows_prefix} /usr/x86_64-w64-mingw32)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(HDF5_ROOT ${windows_prefix})  # or else CMake asks the h5cc of Linux
set(ENV{PKG_CONFIG_LIBDIR} ${windows_prefix}/lib/pkgconfig:/usr/x86_64-w64-mingw32/lib/pkgconfig)
