# A program of its own, because it takes the place of some of the C library's functions.
if(NOT TARGET voxkiln_formats OR NOT CMAKE_SYSTEM_NAME STREQUAL Linux OR VOXKILN_SANITIZE)
    return()
endif()
add_executable(voxkiln-disk-tests faulty_disk.cpp disk_fault_test.cpp)
target_link_libraries(voxkiln-disk-tests PRIVATE voxkiln_jobs voxkiln_session GTest::gtest_main)
target_compile_options(voxkiln-disk-tests PRIVATE -O0)
add_test(NAME disk-faults COMMAND voxkiln-disk-tests)
# It makes and removes thousands of small files, which takes a real disk a minute.
if(IS_DIRECTORY /dev/shm)
    set_tests_properties(disk-faults PROPERTIES ENVIRONMENT TMPDIR=/dev/shm)
endif()
