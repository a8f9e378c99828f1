# cmake -DROOT=. -P check_layers.cmake
# All targets share one include path, so the compiler alone would let a header reach upwards.

set(layers core/base core/volume core/device core/fft core/ops core/pipeline core/store core/formats core/jobs
           core/session core/helper core/library
           gui/model/support gui/model/devices gui/model/layers gui/model/document gui/model/preview
           gui/model/tables gui/model/tools gui/model/jobs gui app)
# A library, and the only places that may include it.
set(libraries "CL/=core/device" "(vk|cl)FFT=core/fft" "(itk|hdf5|H5)=core/helper" "tiff[a-z]*\\.h=core/(formats|helper)" "(curl/|zip\\.h)=core/formats" "(gsf/|libics|openjpeg|JXR)=core/helper" "vtk=gui/view" "Q[A-Za-z]=(gui|app/desktop)")
set(system_headers "(windows|unistd|fcntl|io|dlfcn|poll|spawn|pthread|signal|sys/[a-z]+|linux/[a-z]+)\\.h")

set(above ${layers})
foreach(layer IN LISTS layers)
    list(POP_FRONT above)
    file(GLOB_RECURSE files RELATIVE ${ROOT} ${ROOT}/${layer}/*.h ${ROOT}/${layer}/*.cpp)
    if(NOT files)
        message(SEND_ERROR "${layer} has no sources")
    endif()
    foreach(file IN LISTS files)
        file(STRINGS ${ROOT}/${file} includes REGEX "^#include ")
        foreach(higher IN LISTS above)
            # A folder may hold layers of its own, which have their own places in the list.
            string(REGEX REPLACE "#include \"${higher}/model/[a-z]+/" "" others "${includes}")
            if(others MATCHES "#include \"${higher}/")
                message(SEND_ERROR "${file} includes a header of ${higher}, which is above it")
            endif()
        endforeach()
        file(STRINGS ${ROOT}/${file} mentions REGEX "class Workspace;|Workspace&|gui/(model/workspace|main_window)\\.h")
        if(mentions AND NOT file MATCHES "^gui/(model/workspace|main_window|application)\\.")
            message(SEND_ERROR "${file} knows the whole Workspace; hand it the parts that it needs")
        endif()
        if(includes MATCHES "#include <${system_headers}>" AND NOT file MATCHES "^core/base/platform")
            message(SEND_ERROR "${file} includes a header of one system, which only core/base/platform*.cpp may")
        endif()
        foreach(rule IN LISTS libraries)
            string(REGEX MATCH "(.*)=(.*)" parts ${rule})
            set(header ${CMAKE_MATCH_1})
            set(place ${CMAKE_MATCH_2})
            if(includes MATCHES "#include <${header}" AND NOT file MATCHES "^${place}/")
                message(SEND_ERROR "${file} includes <${header}...>, which only ${place} may")
            endif()
        endforeach()
    endforeach()
endforeach()

# The linker takes two types of one name for the same, and may call the wrong destructor.
file(GLOB_RECURSE headers RELATIVE ${ROOT} ${ROOT}/core/*.h ${ROOT}/gui/*.h)
list(FILTER headers EXCLUDE REGEX "^core/library/")
foreach(header IN LISTS headers)
    file(STRINGS ${ROOT}/${header} types REGEX "^(class|struct) [A-Za-z0-9]+ (final )?[:{][^;]*$")
    foreach(type IN LISTS types)
        string(REGEX REPLACE "^[a-z]+ ([A-Za-z0-9]+).*" "\\1" name "${type}")
        if(header MATCHES "^core/")
            set(home_of_${name} ${header})
        elseif(home_of_${name})
            message(SEND_ERROR "${header} defines ${name}, as ${home_of_${name}} does")
        endif()
    endforeach()
endforeach()
