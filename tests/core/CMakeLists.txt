file(GLOB references CONFIGURE_DEPENDS support/reference*.cpp)
add_library(voxkiln_reference STATIC ${references})
target_link_libraries(voxkiln_reference PUBLIC voxkiln_volume)

file(GLOB sources CONFIGURE_DEPENDS *.cpp cases/*.cpp)
add_executable(voxkiln-core-tests ${sources} support/workshop.cpp)
target_link_libraries(voxkiln-core-tests PRIVATE voxkiln_pipeline voxkiln_reference GTest::gtest_main)

# A few large groups, because each process opens the device and compiles kernels anew.
add_test(NAME conformance-cpu-kernels COMMAND voxkiln-core-tests --gtest_filter=*Conformance*/CPU_*:*Extremes*:Properties.*)
add_test(NAME conformance-gpu-kernels COMMAND voxkiln-core-tests --gtest_filter=*Conformance*/GPU_*)
add_test(NAME core COMMAND voxkiln-core-tests --gtest_filter=-*Conformance*:*Extremes*:Properties.*)
set_tests_properties(conformance-cpu-kernels conformance-gpu-kernels PROPERTIES COST 300)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    add_test(NAME conformance-least-device COMMAND voxkiln-core-tests --gtest_filter=LeastDevice.*:*Conformance*/GPU_*)
    # After the run that compiles the same kernels.
    set_tests_properties(conformance-least-device PROPERTIES
        ENVIRONMENT "VOXKILN_TEST_LEAST_DEVICE=1;VOXKILN_TEST_SMALL=1" DEPENDS conformance-gpu-kernels)
endif()
add_test(NAME layers COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P ${PROJECT_SOURCE_DIR}/tests/check_layers.cmake)
