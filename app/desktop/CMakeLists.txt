find_package(Qt6 REQUIRED COMPONENTS Widgets)
add_executable(voxkiln-gui WIN32 main.cpp)
target_link_libraries(voxkiln-gui PRIVATE voxkiln_gui)
add_dependencies(voxkiln-gui voxkiln-helper)
