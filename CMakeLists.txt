cmake_minimum_required(VERSION 3.22)
# C is enabled because ITK's FindHDF5 needs it.
project(Voxkiln VERSION 0.1.0 LANGUAGES C CXX)

option(VOXKILN_GUI "Build the desktop app (Qt 6, VTK)" ON)
set(with_itk ON)
if(SKBUILD)
    # pip cannot install ITK, so a wheel has its formats only where it is found.
    find_package(ITK 5.2 QUIET COMPONENTS ITKCommon)
    set(with_itk ${ITK_FOUND})
endif()
option(VOXKILN_ITK "NRRD, MetaImage, NIfTI, MRC, DICOM, PNG and other pictures (ITK)" ${with_itk})
option(VOXKILN_PYTHON "Build the Python module, if Python and pybind11 are found" ON)
option(VOXKILN_TESTS "Build the tests and the benchmark" ON)
option(VOXKILN_WERROR "Treat compiler warnings as errors" OFF)
set(VOXKILN_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(cmake/settings.cmake)

add_subdirectory(core)
if(VOXKILN_GUI)
    add_subdirectory(gui)
endif()
add_subdirectory(app)
add_subdirectory(packaging)
if(VOXKILN_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
