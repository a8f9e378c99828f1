find_package(Qt6 REQUIRED COMPONENTS Test Widgets)
find_package(Qt6 QUIET COMPONENTS Network)
set(CMAKE_AUTOMOC ON)
# Test code gains nothing from the optimiser, which takes much of its build time.
add_compile_options($<$<NOT:$<CXX_COMPILER_ID:MSVC>>:-O0>)

# The first python3 on the PATH is often not the one that has the distribution's SciPy.
find_program(VOXKILN_SYSTEM_PYTHON NAMES python3 python HINTS /usr/bin)
set(python ${VOXKILN_ORACLE_PYTHON} ${VOXKILN_SYSTEM_PYTHON})
list(GET python 0 python)

# One program, so that a unity build parses Qt's headers once.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
if(NOT TARGET Qt6::Network)  # as in our Qt for Windows
    list(FILTER sources EXCLUDE REGEX address_test)
endif()
add_executable(voxkiln-gui-tests ${sources})
target_link_libraries(voxkiln-gui-tests PRIVATE voxkiln_gui $<TARGET_NAME_IF_EXISTS:Qt6::Network> Qt6::Test)
target_compile_definitions(voxkiln-gui-tests PRIVATE
    VOXKILN_PYTHON="${python}" VOXKILN_SCIPY_ORACLE="${CMAKE_CURRENT_SOURCE_DIR}/scipy_oracle.py"
    VOXKILN_JOB_SPECIMENS="${CMAKE_CURRENT_SOURCE_DIR}/job_specimens.py")

set(suites ${sources})
list(FILTER suites INCLUDE REGEX "_test\\.cpp$")
list(TRANSFORM suites REPLACE "^.*/(.*)_test\\.cpp$" "\\1")

# A display of their own keeps the tests and the user's pointer out of each other's way.
find_program(VOXKILN_XVFB_RUN xvfb-run)
if(VOXKILN_XVFB_RUN)
    set(own_display ${VOXKILN_XVFB_RUN} --auto-servernum "--server-args=-screen 0 1366x768x24"
        ${CMAKE_COMMAND} -E env QT_QPA_PLATFORM=xcb)
endif()

# gui_test(NAME SUITE [ONLY FUNCTION] [ENVIRONMENT NAME=VALUE ...])
function(gui_test name suite)
    cmake_parse_arguments(TEST "" "ONLY" "ENVIRONMENT" ${ARGN})
    add_test(NAME gui.${name} COMMAND ${own_display} ${CMAKE_COMMAND} -E env ${TEST_ENVIRONMENT}
        QTEST_FUNCTION_TIMEOUT=900000 XDG_CONFIG_HOME=${CMAKE_CURRENT_BINARY_DIR}/config
        $<TARGET_FILE:voxkiln-gui-tests> ${suite} ${TEST_ONLY})
    # Two xvfb-run that start at once can pick the same display. Since they take turns, they start first.
    set_tests_properties(gui.${name} PROPERTIES LABELS gui RESOURCE_LOCK display COST 400 TIMEOUT 900)
    if(TEST_ONLY)
        set_tests_properties(gui.${name} PROPERTIES SKIP_REGULAR_EXPRESSION "SKIP +:")
    endif()
endfunction()

gui_test(journey journey ONLY tunesAndExportsARealStack)
list(REMOVE_ITEM suites journey system)
foreach(suite IN LISTS suites)
    gui_test(${suite} ${suite})
endforeach()
gui_test(two_devices system ONLY withTwoDevices ENVIRONMENT --unset=VOXKILN_DEVICE "POCL_DEVICES=pthread pthread")

# These rest on how Linux finds drivers, displays and locales.
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    set(no_drivers ${CMAKE_CURRENT_BINARY_DIR}/no_drivers)
    set(locales ${CMAKE_CURRENT_BINARY_DIR}/locales)
    file(MAKE_DIRECTORY ${no_drivers} ${locales})
    if(NOT EXISTS ${locales}/de_DE.UTF-8)
        execute_process(COMMAND localedef -i de_DE -f UTF-8 ${locales}/de_DE.UTF-8 OUTPUT_QUIET ERROR_QUIET)
    endif()
    gui_test(no_opencl system ONLY withoutOpenCL ENVIRONMENT --unset=OCL_ICD_FILENAMES OCL_ICD_VENDORS=${no_drivers})
    gui_test(no_opengl system ONLY withoutOpenGL ENVIRONMENT --unset=DISPLAY QT_QPA_PLATFORM=offscreen)
    gui_test(decimal_comma system ONLY withDecimalComma ENVIRONMENT LOCPATH=${locales} LC_ALL=de_DE.UTF-8)
endif()

add_test(NAME gui.bad_argument COMMAND ${CMAKE_COMMAND} -E env QT_QPA_PLATFORM=offscreen
    $<TARGET_FILE:voxkiln-gui> --sample stack.tif)
set_tests_properties(gui.bad_argument PROPERTIES LABELS gui TIMEOUT 60 PASS_REGULAR_EXPRESSION "one file or --sample")
