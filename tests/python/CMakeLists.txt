if(NOT TARGET voxkiln_python OR NOT TARGET voxkiln)
    add_test(NAME python COMMAND ${CMAKE_COMMAND} -E echo "skipped: the Python module is not built")
    set_tests_properties(python PROPERTIES SKIP_REGULAR_EXPRESSION "skipped")
    return()
endif()
get_target_property(python voxkiln_python INTERPRETER)
execute_process(COMMAND ${python} -c "import numpy, pytest, scipy, tifffile, zarr"
                RESULT_VARIABLE missing OUTPUT_QUIET ERROR_QUIET)
if(NOT missing EQUAL 0)
    add_test(NAME python COMMAND ${CMAKE_COMMAND} -E echo "skipped: ${python} lacks tests/python/requirements.txt")
    set_tests_properties(python PROPERTIES SKIP_REGULAR_EXPRESSION "skipped")
    return()
endif()

find_program(VOXKILN_XVFB_RUN xvfb-run)
file(GLOB topics CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
list(TRANSFORM topics REPLACE "^test_(.*)\\.py$" "\\1")
foreach(topic IN LISTS topics)
    set(own_display)
    if(topic STREQUAL "napari" AND VOXKILN_XVFB_RUN)
        set(own_display ${VOXKILN_XVFB_RUN} --auto-servernum "--server-args=-screen 0 1366x768x24")
    endif()
    add_test(NAME python.${topic}
             COMMAND ${own_display} ${python} -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/test_${topic}.py)
    set_tests_properties(python.${topic} PROPERTIES
        LABELS python
        # The plugins that napari brings along take seconds to load.
        ENVIRONMENT "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1;PYTHONPATH=${PROJECT_BINARY_DIR}/python;VOXKILN_BINARY=$<TARGET_FILE:voxkiln>"
        # pytest's status for a file that is skipped as a whole.
        SKIP_RETURN_CODE 5)
endforeach()
# Two xvfb-run that start at once can pick the same display.
set_tests_properties(python.napari PROPERTIES RESOURCE_LOCK display)
