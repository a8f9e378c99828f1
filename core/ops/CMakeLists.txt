# Found by pattern, so that a new operation needs only its line in registry.cpp.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
voxkiln_layer(ops SOURCES ${sources} USES fft)
