voxkiln_layer(volume USES base
    SOURCES box.cpp column_table.cpp dtype.cpp memory_source.cpp placement.cpp raw_layout.cpp
            source.cpp volume.cpp)
