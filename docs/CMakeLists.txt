# The manual as a site, in the same place beside bin/ as when it is installed. The app's Help opens it.
find_program(VOXKILN_SPHINX sphinx-build HINTS /usr/bin)
if(NOT VOXKILN_SPHINX)
    message(STATUS "Sphinx is missing: skipping the manual's site")
    return()
endif()

set(site ${PROJECT_BINARY_DIR}/share/doc/voxkiln/manual)
file(GLOB_RECURSE pages CONFIGURE_DEPENDS *.md *.png *.svg *.txt)
add_custom_command(
    OUTPUT ${site}/index.html
    COMMAND ${CMAKE_COMMAND} -E rm -rf pages parsed ${site}
    COMMAND ${CMAKE_COMMAND} -E make_directory pages
    COMMAND ${VOXKILN_SPHINX} -q $<$<BOOL:${VOXKILN_WERROR}>:-W> --keep-going -c ${CMAKE_CURRENT_SOURCE_DIR}
            -d parsed pages ${site}
    DEPENDS conf.py ${pages} ${PROJECT_SOURCE_DIR}/CHANGELOG.md
    COMMAND_EXPAND_LISTS
    COMMENT "Writing the manual")
add_custom_target(voxkiln_manual ALL DEPENDS ${site}/index.html)
install(DIRECTORY ${site} DESTINATION share/doc/voxkiln)
