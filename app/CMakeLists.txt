add_subdirectory(cli)
if(VOXKILN_GUI)
    add_subdirectory(desktop)
endif()
