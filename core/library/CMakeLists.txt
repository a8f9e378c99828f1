# Voxkiln::core: all layers in one shared library, so that its users need none of their packages' headers.
if(NOT TARGET voxkiln_formats OR SKBUILD)
    return()
endif()

add_library(voxkiln_core SHARED engine.cpp steps.cpp)
add_library(Voxkiln::core ALIAS voxkiln_core)
foreach(layer IN ITEMS base volume device fft ops pipeline store formats jobs session)
    target_sources(voxkiln_core PRIVATE $<TARGET_OBJECTS:voxkiln_${layer}>)
endforeach()
target_link_libraries(voxkiln_core PRIVATE voxkiln_jobs voxkiln_session)
add_dependencies(voxkiln_core voxkiln-helper)
target_compile_features(voxkiln_core PUBLIC cxx_std_20)
# Sources stay compatible for ever, binaries within a minor version. On Windows, voxkiln.lib is the program's.
set_target_properties(voxkiln_core PROPERTIES
    OUTPUT_NAME voxkiln-core EXPORT_NAME core WINDOWS_EXPORT_ALL_SYMBOLS ON
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}  # from where it finds the helper
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# Each of these must keep working for ever. They are installed side by side, in voxkiln/.
set(public_headers
    base/error.h base/job_control.h formats/open.h formats/properties.h library/engine.h library/steps.h library/voxkiln.h
    volume/box.h volume/channels.h volume/dtype.h volume/memory_source.h volume/placement.h volume/recorded.h
    volume/source.h volume/table.h volume/timing.h volume/volume.h)
foreach(header IN LISTS public_headers)
    set(original ${PROJECT_SOURCE_DIR}/core/${header})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${original})
    file(READ ${original} text)
    string(REGEX REPLACE "#include \"core/[a-z]+/" "#include \"" text "${text}")
    cmake_path(GET header FILENAME name)
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/include/voxkiln/${name} CONTENT "@text@" @ONLY)
    set_property(TARGET voxkiln_core APPEND PROPERTY PUBLIC_HEADER ${PROJECT_BINARY_DIR}/include/voxkiln/${name})
endforeach()
target_include_directories(voxkiln_core INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
