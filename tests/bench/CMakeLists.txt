find_package(benchmark REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
add_executable(voxkiln-bench description.cpp floors.cpp jobs.cpp main.cpp workloads.cpp)
target_link_libraries(voxkiln-bench PRIVATE voxkiln_pipeline voxkiln_reference benchmark::benchmark
    nlohmann_json::nlohmann_json)

# It passes or fails on the results that the benchmark checks, not on their times.
if(benchmark_VERSION VERSION_LESS 1.8)
    set(once --benchmark_min_time=0)
else()
    set(once --benchmark_min_time=1x)
endif()
add_test(NAME bench-results COMMAND voxkiln-bench --shrink=8 ${once})

# It only measures, so it is no test.
if(VOXKILN_GUI)
    find_package(Qt6 REQUIRED COMPONENTS Widgets)
    add_executable(voxkiln-app-bench app_bench.cpp)
    target_link_libraries(voxkiln-app-bench PRIVATE voxkiln_gui)
endif()
