find_package(OpenCL 1.2 REQUIRED)
find_path(VKFFT_INCLUDE_DIR vkFFT.h PATH_SUFFIXES VkFFT vkFFT REQUIRED)
find_path(CLFFT_INCLUDE_DIR clFFT.h REQUIRED)
find_library(CLFFT_LIBRARY clFFT REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
voxkiln_layer(fft USES device SOURCES ${sources})
target_include_directories(voxkiln_fft SYSTEM PRIVATE ${VKFFT_INCLUDE_DIR} ${CLFFT_INCLUDE_DIR})
target_link_libraries(voxkiln_fft PRIVATE ${CLFFT_LIBRARY} OpenCL::OpenCL)

# vkFFT.h is 30,000 lines that write kernel source. Optimising them takes minutes and gains nothing.
set_source_files_properties(vkfft_plan.cpp PROPERTIES
    SKIP_UNITY_BUILD_INCLUSION ON
    COMPILE_OPTIONS "$<IF:$<CXX_COMPILER_ID:MSVC>,/bigobj,-O0>")
