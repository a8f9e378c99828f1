find_package(Threads REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
voxkiln_layer(base SOURCES ${sources})
target_link_libraries(voxkiln_base PUBLIC Threads::Threads)
target_compile_definitions(voxkiln_base PUBLIC VOXKILN_VERSION="${PROJECT_VERSION}")

include(GNUInstallDirs)
file(RELATIVE_PATH library_to_programs ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_BINDIR})
target_compile_definitions(voxkiln_base PRIVATE VOXKILN_LIBRARY_TO_PROGRAMS="${library_to_programs}"
                                                VOXKILN_HELPER="voxkiln-helper${CMAKE_EXECUTABLE_SUFFIX}")
target_link_libraries(voxkiln_base PRIVATE ${CMAKE_DL_LIBS})
