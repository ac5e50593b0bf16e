add_executable(host ../host.cpp host_system.cpp)
target_compile_options(host PRIVATE -O2)
target_link_options(host PRIVATE -static -s)
add_dependencies(workloads host)
