find_package(nlohmann_json REQUIRED)
find_path(VOXKILN_STB stb_truetype.h PATH_SUFFIXES stb REQUIRED)
find_file(VOXKILN_FONT DejaVuSans.ttf PATHS /usr/share/fonts /usr/local/share/fonts
          PATH_SUFFIXES truetype/dejavu dejavu dejavu-sans-fonts TTF REQUIRED CMAKE_FIND_ROOT_PATH_BOTH)

# The font is compiled in, so that a figure is the same on every computer.
set(font ${CMAKE_CURRENT_BINARY_DIR}/caption_font.c)
if(NOT EXISTS ${font})
    file(READ ${VOXKILN_FONT} hex HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes ${hex})
    file(WRITE ${font} "#define STB_TRUETYPE_IMPLEMENTATION\n#include <stb_truetype.h>\n"
         "const unsigned char voxkiln_caption_font[] = {${bytes}};\n")
endif()
set_source_files_properties(${font} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
voxkiln_layer(jobs USES pipeline formats SOURCES ${sources} ${font})
target_include_directories(voxkiln_jobs SYSTEM PRIVATE ${VOXKILN_STB} ${VOXKILN_UTF8_INCLUDE})
target_link_libraries(voxkiln_jobs PRIVATE nlohmann_json::nlohmann_json)
