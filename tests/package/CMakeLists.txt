if(NOT TARGET voxkiln_core OR VOXKILN_SANITIZE)
    return()
endif()

# It sees only the public headers.
add_executable(voxkiln-library-tests library_test.cpp)
target_link_libraries(voxkiln-library-tests PRIVATE Voxkiln::core GTest::gtest_main)
target_compile_options(voxkiln-library-tests PRIVATE $<$<NOT:$<CXX_COMPILER_ID:MSVC>>:-O0>)
add_test(NAME library COMMAND voxkiln-library-tests)

get_directory_property(python DIRECTORY ../oracle DEFINITION python)
if(python AND TARGET voxkiln-gui AND CMAKE_SYSTEM_NAME STREQUAL Linux)
    add_test(NAME package COMMAND ${python} -B -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/test_package.py)
    set_tests_properties(package PROPERTIES
        ENVIRONMENT "VOXKILN_BUILD=${PROJECT_BINARY_DIR};CMAKE=${CMAKE_COMMAND};CPACK=${CMAKE_CPACK_COMMAND};CXX=${CMAKE_CXX_COMPILER}")
endif()
