find_package(Qt6 6.2 REQUIRED COMPONENTS Core Widgets Svg)
# Not GUISupportQt, which the distributions build for Qt 5.
find_package(VTK 9.1 REQUIRED COMPONENTS CommonCore CommonDataModel RenderingCore RenderingOpenGL2
    RenderingVolume RenderingVolumeOpenGL2 RenderingContext2D ChartsCore)
set(CMAKE_AUTOMOC ON)

# Links Qt Core alone, so that no widget can creep in.
file(GLOB_RECURSE model_sources CONFIGURE_DEPENDS model/*.cpp)
voxkiln_layer(gui_model USES jobs session SOURCES ${model_sources})
target_link_libraries(voxkiln_gui_model PUBLIC Qt6::Core)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM sources ${model_sources})
voxkiln_layer(gui USES gui_model SOURCES ${sources})
target_link_libraries(voxkiln_gui PUBLIC Qt6::Widgets PRIVATE Qt6::Svg ${VTK_LIBRARIES})
vtk_module_autoinit(TARGETS voxkiln_gui MODULES ${VTK_LIBRARIES})

set(resources ${PROJECT_SOURCE_DIR}/resources)
file(GLOB icons CONFIGURE_DEPENDS ${resources}/icons/*)
qt_add_resources(voxkiln_gui resources PREFIX / BASE ${resources} FILES ${icons} ${resources}/theme.qss)
