# Programs and libraries whose profiles are known by construction. All are built into <build>/workloads.
# They take none of prof's own options: each says exactly how it is compiled, and none is cached or sanitised.
set(CMAKE_C_FLAGS_RELEASE "")
set(CMAKE_C_FLAGS_DEBUG "")
set(CMAKE_CXX_FLAGS_RELEASE "")
set(CMAKE_CXX_FLAGS_DEBUG "")
set(CMAKE_CXX_COMPILER_LAUNCHER "")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/workloads")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/workloads")
include_directories("${PROJECT_SOURCE_DIR}")
add_compile_options(-Wall -Wextra ${werror})

add_custom_target(workloads)
if(WIN32)
  add_subdirectory(windows)
else()
  add_subdirectory(linux)
endif()
add_subdirectory(pe)
