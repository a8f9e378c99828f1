# These stand in for some of the driver's functions, which takes a dynamic linker that allows it.
if(NOT TARGET voxkiln_formats OR NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
    return()
endif()
find_package(OpenCL 1.2 REQUIRED)

add_executable(voxkiln-engine-tests device_faults_test.cpp driver_fault.cpp planted_kernels_test.cpp
                                    several_devices_test.cpp ../core/support/workshop.cpp)
target_link_libraries(voxkiln-engine-tests PRIVATE voxkiln_jobs voxkiln_session voxkiln_reference GTest::gtest_main OpenCL::OpenCL
                                                   ${CMAKE_DL_LIBS})
if(TARGET voxkiln_gui_model)
    target_sources(voxkiln-engine-tests PRIVATE preview_worker_test.cpp)
    target_link_libraries(voxkiln-engine-tests PRIVATE voxkiln_gui_model)
endif()
if(VOXKILN_SANITIZE MATCHES thread)
    target_sources(voxkiln-engine-tests PRIVATE ../core/evaluator_test.cpp ../core/streaming_test.cpp)
    if(TARGET voxkiln_gui_model)
        target_sources(voxkiln-engine-tests PRIVATE qt_handovers.cpp)
        set_source_files_properties(qt_handovers.cpp PROPERTIES
            SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -fno-sanitize=thread)
    endif()
endif()
target_compile_options(voxkiln-engine-tests PRIVATE -O0)  # builds in half the time
set_target_properties(voxkiln-engine-tests PROPERTIES UNITY_BUILD ON)
add_test(NAME engine COMMAND voxkiln-engine-tests)
set_tests_properties(engine PROPERTIES ENVIRONMENT "POCL_DEVICES=pthread pthread" TIMEOUT 1500)
