# Found by pattern, so that a new operation needs only its line in registry.cpp.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
voxkiln_layer(ops SOURCES ${sources} USES fft)

find_path(NANOFLANN_INCLUDE_DIR nanoflann.hpp REQUIRED)
target_include_directories(voxkiln_ops SYSTEM PRIVATE ${NANOFLANN_INCLUDE_DIR})
