file(GLOB sources CONFIGURE_DEPENDS *.cpp)
voxkiln_layer(volume USES base SOURCES ${sources})
