find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
voxkiln_layer(jobs USES pipeline formats SOURCES ${sources})
target_link_libraries(voxkiln_jobs PRIVATE nlohmann_json::nlohmann_json)
