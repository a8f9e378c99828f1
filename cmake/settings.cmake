# Compiler settings shared by every target.

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# One size for everyone, because a batch hides missing includes, and CI then builds the same batches as users.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 64)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_program(VOXKILN_CCACHE ccache)
if(VOXKILN_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${VOXKILN_CCACHE})
endif()

if(MSVC)
    add_compile_options(/W4 /utf-8 /permissive- $<$<BOOL:${VOXKILN_WERROR}>:/WX>)
    add_compile_definitions(NOMINMAX)
else()
    # Designated initialisers leave out members on purpose.
    add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers
                        $<$<BOOL:${VOXKILN_WERROR}>:-Werror>)
    # Without this, a unity build takes each source for a header.
    add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
    # GCC 12 reports overlap in plain std::string concatenation (GCC bug 105329).
    if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
        string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
    endif()
endif()

if(MINGW)
    add_compile_options(-Wa,-mbig-obj)
    # GCC 12's own semaphore can miss its wake-up there, and stopping a thread then hangs.
    add_compile_definitions(_GLIBCXX_USE_POSIX_SEMAPHORE=1)
    # The limits on nesting in files and formulas allow for a stack as large as Linux gives.
    add_link_options(LINKER:--stack,8388608)
endif()
if(WIN32)
    enable_language(RC)
    add_library(voxkiln_manifest OBJECT ${PROJECT_SOURCE_DIR}/packaging/windows/program.rc)
    target_include_directories(voxkiln_manifest PRIVATE ${PROJECT_SOURCE_DIR}/packaging/windows ${PROJECT_SOURCE_DIR}/resources)
    set_target_properties(voxkiln_manifest PROPERTIES COMPILE_OPTIONS "")
    link_libraries($<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:$<TARGET_OBJECTS:voxkiln_manifest>>)
endif()

if(VOXKILN_SANITIZE)
    add_compile_options(-fsanitize=${VOXKILN_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${VOXKILN_SANITIZE})
endif()

# voxkiln_layer(NAME SOURCES ... [USES ...]) makes the static library voxkiln_NAME.
function(voxkiln_layer name)
    cmake_parse_arguments(LAYER "" "" "SOURCES;USES" ${ARGN})
    add_library(voxkiln_${name} STATIC ${LAYER_SOURCES})
    target_include_directories(voxkiln_${name} PUBLIC ${PROJECT_SOURCE_DIR})
    list(TRANSFORM LAYER_USES PREPEND voxkiln_)
    target_link_libraries(voxkiln_${name} PUBLIC ${LAYER_USES})
endfunction()
