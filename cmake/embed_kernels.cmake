# cmake -DFOLDER=kernels -DOUTPUT=file.cpp -P embed_kernels.cmake
# Writes bytes and not string literals, whose length MSVC limits.

file(GLOB_RECURSE names RELATIVE ${FOLDER} ${FOLDER}/*.cl)
set(code "#include \"core/device/kernel_files.h\"\n\nstd::string_view voxkiln::kernelFile(std::string_view name) {\n")
foreach(name IN LISTS names)
    file(READ ${FOLDER}/${name} hex HEX)
    string(MD5 digest "${digest}${hex}")
    string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes ${hex})
    string(APPEND code "    if (name == \"${name}\") {\n        static const char text[] = {${bytes}};\n"
           "        return {text, sizeof text};\n    }\n")
endforeach()
file(WRITE ${OUTPUT} "${code}    return {};\n}\n\n"
     "std::string voxkiln::kernelFilesDigest() {\n    return \"${digest}\";\n}\n")
