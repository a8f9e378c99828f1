find_package(TIFF REQUIRED)
find_package(pugixml REQUIRED)
find_package(PNG REQUIRED)
find_package(CURL REQUIRED)
find_package(ZLIB REQUIRED)
find_library(VOXKILN_ZIP zip REQUIRED)
find_library(VOXKILN_OPENH264 openh264 REQUIRED)
find_package(GIF 5.2 REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
file(GLOB itk_sources CONFIGURE_DEPENDS pictures/*.cpp metaimage/*.cpp mrc/*.cpp nifti/*.cpp nrrd/*.cpp)
list(REMOVE_ITEM sources ${itk_sources})
voxkiln_layer(formats USES store SOURCES ${sources})
target_link_libraries(voxkiln_formats PRIVATE TIFF::TIFF pugixml::pugixml nlohmann_json::nlohmann_json PNG::PNG
                      CURL::libcurl ZLIB::ZLIB ${VOXKILN_ZIP} ${VOXKILN_OPENH264} GIF::GIF)

if(VOXKILN_ITK)
    # What calls ITK is in the helper.
    find_path(VOXKILN_NIFTI nifti2.h PATH_SUFFIXES nifti REQUIRED)
    target_sources(voxkiln_formats PRIVATE ${itk_sources})
    target_include_directories(voxkiln_formats SYSTEM PRIVATE ${VOXKILN_NIFTI})
    target_compile_definitions(voxkiln_formats PUBLIC VOXKILN_ITK)
endif()
