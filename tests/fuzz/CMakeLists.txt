if(NOT TARGET voxkiln_formats)
    return()
endif()

# The targets without libFuzzer, for tests/oracle/test_mutations.py. fuzz.py builds them with it, and takes
# its compiler flags and libraries from this program.
add_executable(voxkiln-fuzz-replay replay.cpp targets.cpp libfuzzer.cpp)
target_link_libraries(voxkiln-fuzz-replay PRIVATE voxkiln_jobs voxkiln_session)
set_target_properties(voxkiln-fuzz-replay PROPERTIES UNITY_BUILD ON)
if(NOT MSVC)
    target_compile_options(voxkiln-fuzz-replay PRIVATE -O0)  # builds in half the time
endif()
