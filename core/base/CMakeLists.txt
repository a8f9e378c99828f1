find_package(Threads REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
voxkiln_layer(base SOURCES ${sources})
target_link_libraries(voxkiln_base PUBLIC Threads::Threads)
target_compile_definitions(voxkiln_base PUBLIC VOXKILN_VERSION="${PROJECT_VERSION}")

# Both are used as headers alone, so the layers that need no file library still need none.
find_path(VOXKILN_XXHASH_INCLUDE xxhash.h REQUIRED)
find_path(VOXKILN_UTF8_INCLUDE utf8.h PATH_SUFFIXES utf8cpp REQUIRED)
target_include_directories(voxkiln_base SYSTEM PRIVATE ${VOXKILN_XXHASH_INCLUDE} ${VOXKILN_UTF8_INCLUDE})

include(GNUInstallDirs)
file(RELATIVE_PATH library_to_programs ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_BINDIR})
target_compile_definitions(voxkiln_base PRIVATE VOXKILN_LIBRARY_TO_PROGRAMS="${library_to_programs}"
                                                VOXKILN_HELPER="voxkiln-helper${CMAKE_EXECUTABLE_SUFFIX}")
target_link_libraries(voxkiln_base PRIVATE ${CMAKE_DL_LIBS})
