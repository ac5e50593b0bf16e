cmake_minimum_required(VERSION 3.25)
project(prof VERSION 0.1.0 DESCRIPTION "A sampling profiler for the owner of one shared library" LANGUAGES C CXX)

option(PROF_SANITIZE "Build only the unit tests, under ASan and UBSan" OFF)
option(BUILD_TESTING "Build the tests, their workloads and the benchmarks" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/targets.cmake)
include(cmake/dependencies.cmake)

add_subdirectory(core)
add_subdirectory(platform)
add_subdirectory(symbolize)
if(NOT PROF_SANITIZE)
  add_subdirectory(cli)
endif()
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
