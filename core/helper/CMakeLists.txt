if(NOT TARGET voxkiln_formats)
    return()
endif()
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(nlohmann_json REQUIRED)
find_package(TIFF REQUIRED)
find_package(PkgConfig REQUIRED)
if(NOT WIN32)
    set(compound_files libgsf-1)
endif()
pkg_check_modules(parsers REQUIRED IMPORTED_TARGET ${compound_files} libopenjp2 libjxr)
find_library(VOXKILN_ICS NAMES ics libics REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS hdf5/*.cpp)
add_executable(voxkiln-helper main.cpp compound_file.cpp compound_stream.cpp ics.cpp jpeg_xr.cpp picture_codecs.cpp
               ${sources})
# The macros of jxrlib and of Windows would spoil the sources after them.
set_source_files_properties(compound_stream.cpp jpeg_xr.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(voxkiln-helper SYSTEM PRIVATE ${HDF5_INCLUDE_DIRS})
target_link_libraries(voxkiln-helper PRIVATE voxkiln_formats voxkiln_pipeline nlohmann_json::nlohmann_json ${HDF5_C_LIBRARIES}
                      PkgConfig::parsers TIFF::TIFF ${VOXKILN_ICS})

if(VOXKILN_ITK)
    # ITK_USE_FILE is left out: it would apply to the whole directory, and we need none of its factories.
    find_package(ITK 5.2 REQUIRED COMPONENTS ITKCommon ITKIOImageBase ITKIONRRD ITKIOPNG ITKIOJPEG ITKIOBMP ITKIOGDCM
                 ITKIOVTK)
    target_sources(voxkiln-helper PRIVATE itk.cpp)
    # For that file alone, because ITK has an openjpeg.h of its own.
    list(REMOVE_ITEM ITK_INCLUDE_DIRS ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
    list(TRANSFORM ITK_INCLUDE_DIRS PREPEND "-isystem" OUTPUT_VARIABLE itk_includes)
    set_source_files_properties(itk.cpp PROPERTIES COMPILE_OPTIONS "${itk_includes}")
    target_link_libraries(voxkiln-helper PRIVATE ${ITK_LIBRARIES})
endif()
