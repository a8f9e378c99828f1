if(NOT TARGET voxkiln_formats)
    return()
endif()
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS hdf5/*.cpp)
add_executable(voxkiln-helper main.cpp ${sources})
target_include_directories(voxkiln-helper SYSTEM PRIVATE ${HDF5_INCLUDE_DIRS})
target_link_libraries(voxkiln-helper PRIVATE voxkiln_formats voxkiln_pipeline nlohmann_json::nlohmann_json ${HDF5_C_LIBRARIES})

if(VOXKILN_ITK)
    # ITK_USE_FILE is left out: it would apply to the whole directory, and we need none of its factories.
    find_package(ITK 5.2 REQUIRED COMPONENTS ITKCommon ITKIOImageBase ITKIONRRD)
    target_sources(voxkiln-helper PRIVATE nrrd.cpp)
    target_include_directories(voxkiln-helper SYSTEM PRIVATE ${ITK_INCLUDE_DIRS})
    target_link_libraries(voxkiln-helper PRIVATE ${ITK_LIBRARIES})
endif()
