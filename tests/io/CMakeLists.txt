if(NOT TARGET voxkiln_formats)
    return()
endif()
find_package(TIFF REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(voxkiln-io-tests ${sources})
target_link_libraries(voxkiln-io-tests PRIVATE voxkiln_jobs voxkiln_session GTest::gtest_main TIFF::TIFF)
target_compile_definitions(voxkiln-io-tests PRIVATE VOXKILN_FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures")
if(NOT MSVC)
    target_compile_options(voxkiln-io-tests PRIVATE -O0)  # builds in half the time
endif()
add_test(NAME io COMMAND voxkiln-io-tests)
