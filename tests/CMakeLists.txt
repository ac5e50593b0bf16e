include(Catch)

# Tests spend their time in prof and its targets, so their own code is built for a short compile.
function(prof_test_target target)
  target_compile_options(${target} PRIVATE -O0 -g0)
  target_compile_definitions(${target} PRIVATE CATCH_CONFIG_FAST_COMPILE)
endfunction()

add_subdirectory(workloads)

prof_sources(sources support)
add_library(test_support STATIC ${sources})
target_link_libraries(test_support PUBLIC prof_core prof_platform Catch2::Catch2 nlohmann_json::nlohmann_json)
prof_test_target(test_support)
# One small file knows the checkout's place, so that the compiler's cache serves every other in any checkout.
set_source_files_properties(support/locations.cpp PROPERTIES COMPILE_DEFINITIONS
  "PROF_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";PROF_BUILD_DIR=\"${PROJECT_BINARY_DIR}\"")

prof_sources(sources core platform symbolize)
add_executable(unit_tests ${sources})
target_link_libraries(unit_tests PRIVATE test_support prof_symbolize)
prof_test_target(unit_tests)
add_dependencies(unit_tests workloads)
catch_discover_tests(unit_tests TEST_PREFIX "unit: ")

if(NOT PROF_SANITIZE)
  prof_sources(sources e2e)
  add_executable(e2e_tests ${sources})
  target_link_libraries(e2e_tests PRIVATE test_support)
  prof_test_target(e2e_tests)
  add_dependencies(e2e_tests prof workloads)
  catch_discover_tests(e2e_tests TEST_PREFIX "e2e: ")

  # Each benchmark is a Catch2 case that prints its figures. CTest does not run them.
  prof_sources(sources bench)
  add_executable(benchmarks EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(benchmarks PRIVATE test_support)
  prof_test_target(benchmarks)
  add_dependencies(benchmarks prof workloads)
endif()
