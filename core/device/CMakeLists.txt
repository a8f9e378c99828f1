find_package(OpenCL 1.2 REQUIRED)

file(GLOB_RECURSE kernel_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/*.cl)
set(embed_script ${PROJECT_SOURCE_DIR}/cmake/embed_kernels.cmake)
add_custom_command(
    OUTPUT kernel_files.cpp
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${PROJECT_SOURCE_DIR}/kernels -DOUTPUT=kernel_files.cpp -P ${embed_script}
    DEPENDS ${kernel_files} ${embed_script}
    COMMENT "Embedding the kernels")

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
voxkiln_layer(device SOURCES ${sources} ${CMAKE_CURRENT_BINARY_DIR}/kernel_files.cpp USES volume)
target_link_libraries(voxkiln_device PRIVATE OpenCL::OpenCL)
