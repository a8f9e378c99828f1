find_package(nlohmann_json 3.9 REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
voxkiln_layer(pipeline USES ops SOURCES ${sources})
target_link_libraries(voxkiln_pipeline PRIVATE nlohmann_json::nlohmann_json)
