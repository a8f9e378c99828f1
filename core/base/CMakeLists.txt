find_package(Threads REQUIRED)
voxkiln_layer(base SOURCES files.cpp platform.cpp platform_lock.cpp platform_signals.cpp text.cpp worker_pool.cpp)
target_link_libraries(voxkiln_base PUBLIC Threads::Threads)
target_compile_definitions(voxkiln_base PUBLIC VOXKILN_VERSION="${PROJECT_VERSION}")
