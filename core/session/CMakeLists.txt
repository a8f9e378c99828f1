find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
voxkiln_layer(session USES pipeline formats SOURCES ${sources})
target_link_libraries(voxkiln_session PRIVATE nlohmann_json::nlohmann_json)
