if(NOT TARGET voxkiln)
    return()
endif()

add_executable(voxkiln-hold-open hold_open.cpp)
target_link_libraries(voxkiln-hold-open PRIVATE voxkiln_jobs voxkiln_session)

# The first python3 on the PATH is often not the one that has the distribution's packages.
set(VOXKILN_ORACLE_PYTHON "" CACHE FILEPATH "A Python with pytest, SciPy, scikit-image, tifffile, nibabel, mrcfile, h5py and zarr")
find_program(VOXKILN_PATH_PYTHON NAMES python3 python)
foreach(candidate IN ITEMS ${VOXKILN_ORACLE_PYTHON} /usr/bin/python3 ${VOXKILN_PATH_PYTHON})
    execute_process(COMMAND ${candidate} -c "import h5py, mrcfile, nibabel, pytest, scipy, skimage, tifffile, zarr"
                    RESULT_VARIABLE missing OUTPUT_QUIET ERROR_QUIET)
    if(missing EQUAL 0)
        set(python ${candidate})
        break()
    endif()
endforeach()

if(NOT python)
    set(reason "no Python has pytest, SciPy, scikit-image, tifffile, nibabel, mrcfile, h5py and zarr")
    message(STATUS "The oracle tests will be skipped: ${reason}")
    add_test(NAME oracle COMMAND ${CMAKE_COMMAND} -E echo "skipped: ${reason}")
    set_tests_properties(oracle PROPERTIES SKIP_REGULAR_EXPRESSION "skipped")
    return()
endif()

file(GLOB topics CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
list(TRANSFORM topics REPLACE "^test_(.*)\\.py$" "\\1")
foreach(topic IN LISTS topics)
    add_test(NAME oracle.${topic} COMMAND ${python} -B -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/test_${topic}.py)
    set_tests_properties(oracle.${topic} PROPERTIES
        LABELS oracle
        ENVIRONMENT "VOXKILN_BINARY=$<TARGET_FILE:voxkiln>;VOXKILN_ITK=$<BOOL:${VOXKILN_ITK}>"
        # Shows a file in which every test was skipped as skipped, not as passed.
        SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in ")
endforeach()
