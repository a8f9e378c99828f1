# What `cmake --install` and CPack take. The Python wheel has rules of its own.
if(NOT TARGET voxkiln_core)
    return()
endif()
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Voxkiln)
install(TARGETS voxkiln_core EXPORT Voxkiln
    PUBLIC_HEADER DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/voxkiln
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT Voxkiln NAMESPACE Voxkiln:: FILE VoxkilnConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(VoxkilnConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/VoxkilnConfigVersion.cmake DESTINATION ${package_folder})

set(data ${CMAKE_INSTALL_DATADIR})
install(FILES ${PROJECT_SOURCE_DIR}/CHANGELOG.md ${PROJECT_SOURCE_DIR}/LICENSE
        DESTINATION ${data}/doc/voxkiln)

install(TARGETS voxkiln-helper)
if(TARGET voxkiln)
    install(TARGETS voxkiln)
endif()
if(TARGET voxkiln-gui)
    install(TARGETS voxkiln-gui)
endif()
if(UNIX AND NOT APPLE)
    add_subdirectory(linux)
endif()
