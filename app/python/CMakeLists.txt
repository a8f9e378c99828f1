if(SKBUILD)
    if(NOT TARGET voxkiln_formats)
        message(FATAL_ERROR "The module needs the file libraries; docs/how-to/python.md names the packages")
    endif()
    set(need REQUIRED)
elseif(NOT TARGET voxkiln_formats OR VOXKILN_SANITIZE)
    return()
else()
    set(need QUIET)
    # The tests run in the interpreter that the module is built for, so take one that has their packages.
    if(NOT Python_EXECUTABLE AND EXISTS "$ENV{VOXKILN_PYPI_PYTHON}")
        set(Python_EXECUTABLE $ENV{VOXKILN_PYPI_PYTHON})
    elseif(NOT Python_EXECUTABLE AND NOT DEFINED ENV{VIRTUAL_ENV} AND NOT DEFINED ENV{CONDA_PREFIX}
           AND EXISTS /usr/bin/python3)
        set(Python_EXECUTABLE /usr/bin/python3)
    endif()
endif()
find_package(Python 3.10 ${need} COMPONENTS Interpreter Development.Module)
if(Python_FOUND)
    find_package(pybind11 ${need} CONFIG)
endif()
if(NOT pybind11_FOUND)
    message(STATUS "Python's headers or pybind11 are missing: skipping the Python module")
    return()
endif()

# build/python holds the package as pip would install it.
set(package ${PROJECT_BINARY_DIR}/python/voxkiln)

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
Python_add_library(voxkiln_core_module MODULE WITH_SOABI ${sources})
target_link_libraries(voxkiln_core_module PRIVATE voxkiln_jobs voxkiln_session pybind11::headers)
set_target_properties(voxkiln_core_module PROPERTIES
    OUTPUT_NAME _core
    LIBRARY_OUTPUT_DIRECTORY $<1:${package}>
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON)
if(NOT MSVC)
    # No voxel passes through this one, and optimising pybind11 would double its build time.
    set_source_files_properties(native/module.cpp PROPERTIES COMPILE_OPTIONS -O0)
endif()
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    # Another module in the process may hold its own copy of VkFFT or nlohmann/json.
    target_link_options(voxkiln_core_module PRIVATE LINKER:--exclude-libs,ALL)
endif()

file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/voxkiln
     voxkiln/*.py voxkiln/*.pyi voxkiln/*.yaml voxkiln/py.typed)
set(copies)
foreach(file IN LISTS files)
    add_custom_command(
        OUTPUT ${package}/${file}
        COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/voxkiln/${file} ${package}/${file}
        DEPENDS voxkiln/${file}
        COMMENT "Copying ${file}")
    list(APPEND copies ${package}/${file})
endforeach()
set(helper ${package}/voxkiln-helper${CMAKE_EXECUTABLE_SUFFIX})
add_custom_command(
    OUTPUT ${helper}
    COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:voxkiln-helper> ${helper}
    DEPENDS voxkiln-helper
    COMMENT "Copying the helper")
add_custom_command(
    OUTPUT ${package}/operations.pyi
    COMMAND Python::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/write_stubs.py ${package}
    DEPENDS voxkiln_core_module write_stubs.py ${copies}
    COMMENT "Writing the type stubs")
add_custom_target(voxkiln_python ALL DEPENDS ${package}/operations.pyi ${helper})
set_target_properties(voxkiln_python PROPERTIES INTERPRETER ${Python_EXECUTABLE})

if(SKBUILD)
    # Libraries outside the system's folders, as in a conda environment, are found where they were at the build.
    set_target_properties(voxkiln_core_module voxkiln-helper PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS voxkiln_core_module voxkiln-helper DESTINATION voxkiln COMPONENT python)
    install(FILES ${package}/operations.pyi DESTINATION voxkiln COMPONENT python)
endif()
