if(TARGET voxkiln)
    install(FILES completion.bash RENAME voxkiln DESTINATION ${data}/bash-completion/completions)
endif()

if(TARGET voxkiln AND NOT CMAKE_CROSSCOMPILING)
    # Written while installing, so that an ordinary build never has to run the program.
    install(CODE "
        set(PROGRAM \"$<TARGET_FILE:voxkiln>\")
        set(VERSION ${PROJECT_VERSION})
        set(OUTPUT \"${CMAKE_CURRENT_BINARY_DIR}/voxkiln.1\")
        include(\"${CMAKE_CURRENT_SOURCE_DIR}/write_manual.cmake\")")
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/voxkiln.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
    if(TARGET voxkiln-gui)
        install(FILES ${CMAKE_CURRENT_BINARY_DIR}/voxkiln.1.gz RENAME voxkiln-gui.1.gz
                DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
    endif()
endif()

if(TARGET voxkiln-gui)
    install(FILES voxkiln.desktop DESTINATION ${data}/applications)
    install(FILES org.voxkiln.Voxkiln.metainfo.xml DESTINATION ${data}/metainfo)
    install(FILES mime-types.xml RENAME voxkiln.xml DESTINATION ${data}/mime/packages)
    install(FILES ${PROJECT_SOURCE_DIR}/resources/icons/voxkiln.png DESTINATION ${data}/icons/hicolor/256x256/apps)
    install(FILES ${PROJECT_SOURCE_DIR}/resources/icons/voxkiln.svg DESTINATION ${data}/icons/hicolor/scalable/apps)
endif()
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE RENAME copyright DESTINATION ${data}/doc/voxkiln)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME voxkiln)
set(CPACK_PACKAGE_CONTACT "The Voxkiln authors" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "filters for 3D microscopy stacks, on any GPU")
set(CPACK_PACKAGE_DESCRIPTION "Open a stack, see it in 3D, tune filters live on a crop, and export the whole,
even if it is larger than memory. This package has the desktop app, the
command line and the C++ library.")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
# These are loaded at run time, where dpkg-shlibdeps cannot see them.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "pocl-opencl-icd | opencl-icd")
if(TARGET voxkiln-gui)
    string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", qt6-qpa-plugins, libgl1-mesa-dri, hicolor-icon-theme")
    set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "qt6-wayland, shared-mime-info")
endif()
include(CPack)
