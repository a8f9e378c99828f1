find_package(Qt6 6.2 REQUIRED COMPONENTS Core Widgets)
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
target_link_libraries(voxkiln_gui PUBLIC Qt6::Widgets PRIVATE ${VTK_LIBRARIES})
vtk_module_autoinit(TARGETS voxkiln_gui MODULES ${VTK_LIBRARIES})

set(resources ${PROJECT_SOURCE_DIR}/resources)
qt_add_resources(voxkiln_gui resources PREFIX / BASE ${resources} FILES ${resources}/theme.qss)

# Drawn here, so that the app needs no SVG library. At 192 pixels, the usual sizes are whole fractions.
find_program(VOXKILN_RSVG rsvg-convert REQUIRED)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/icons)
file(GLOB outlines CONFIGURE_DEPENDS ${resources}/icons/*.svg)
foreach(outline IN LISTS outlines)
    cmake_path(GET outline STEM name)
    set(icon ${CMAKE_CURRENT_BINARY_DIR}/icons/${name}.png)
    add_custom_command(OUTPUT ${icon} COMMAND ${VOXKILN_RSVG} --width 192 --output ${icon} ${outline} DEPENDS ${outline})
    list(APPEND icons ${icon})
endforeach()
qt_add_resources(voxkiln_gui icons PREFIX / BASE ${CMAKE_CURRENT_BINARY_DIR} FILES ${icons})
