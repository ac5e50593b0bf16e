# Tests spend their time in prof and its targets, so their own code is built for a short compile.
function(prof_test_target target)
  if(NOT MSVC)
    target_compile_options(${target} PRIVATE -O0 -g0)
  endif()
  target_compile_definitions(${target} PRIVATE CATCH_CONFIG_FAST_COMPILE)
endfunction()

# prof_tests(TARGET SOURCES [EXCLUDE_FROM_ALL])
function(prof_tests target sources)
  add_executable(${target} ${ARGN} ${sources})
  target_link_libraries(${target} PRIVATE test_support)
  prof_test_target(${target})
  add_dependencies(${target} workloads)
endfunction()

if(PROF_WORKLOADS_BUILD)
  set(tested_build "${PROF_WORKLOADS_BUILD}")
  add_custom_target(workloads)
else()
  set(tested_build "${PROJECT_BINARY_DIR}")
  add_subdirectory(workloads)
endif()

prof_sources(sources support)
add_library(test_support STATIC ${sources})
target_link_libraries(test_support PUBLIC prof_core prof_platform prof_symbolize Catch2::Catch2 nlohmann_json::nlohmann_json)
prof_test_target(test_support)
if(Catch2_VERSION VERSION_GREATER_EQUAL 3)
  target_compile_definitions(test_support PUBLIC PROF_CATCH2_V3)
endif()
# The simulated machine is the exception: it runs hours of scripts.
set_source_files_properties(support/simulated_scheduler.cpp support/simulated_target.cpp support/simulated_machine.cpp
  PROPERTIES COMPILE_OPTIONS -O1)
# One small file knows the checkout's place, so that the compiler's cache serves every other in any checkout.
set_source_files_properties(support/locations.cpp PROPERTIES COMPILE_DEFINITIONS
  "PROF_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";PROF_BUILD_DIR=\"${tested_build}\"")

prof_sources(sources core platform symbolize)
prof_tests(unit_tests "${sources}")
# The status with which a test program says that it skipped a case: see support/skip.h.
set(may_skip PROPERTIES SKIP_RETURN_CODE 77)
if(Catch2_VERSION VERSION_GREATER_EQUAL 3)
  list(PREPEND may_skip SKIP_IS_FAILURE)  # or else its script puts a status of its own in that one's place
endif()
if(WIN32)
  # Wine is slow to start, so these run as one.
  add_test(NAME "unit: all, under Wine" COMMAND unit_tests)
  set_tests_properties("unit: all, under Wine" PROPERTIES SKIP_RETURN_CODE 77)
  return()
endif()
include(Catch)
if(PROF_SANITIZE)
  # Those tagged [trials] repeat what other tests run once, hundreds of times, to measure a rate of errors.
  catch_discover_tests(unit_tests TEST_SPEC "~[trials]~[.]" TEST_PREFIX "unit:" ${may_skip})
  return()
endif()
catch_discover_tests(unit_tests TEST_PREFIX "unit:" ${may_skip})

# Those tagged [wine] drive prof.exe of the Windows build from outside, so that they can kill it and check it with
# this system's tools.
prof_sources(sources e2e)
prof_tests(e2e_tests "${sources}")
add_dependencies(e2e_tests prof_manuals)
catch_discover_tests(e2e_tests TEST_SPEC "~[wine]~[alone]~[.]" TEST_PREFIX "e2e:" ${may_skip})
# These compare with the wall clock, which another test's load would stretch.
catch_discover_tests(e2e_tests TEST_SPEC "[alone]" TEST_PREFIX "e2e:" ${may_skip} RUN_SERIAL ON)
catch_discover_tests(e2e_tests TEST_SPEC "[wine]" TEST_PREFIX "wine:" ${may_skip})

# CTest runs neither of these. Each benchmark is a Catch2 case that prints its figures.
prof_sources(sources bench)
prof_tests(benchmarks "${sources}" EXCLUDE_FROM_ALL)
# This one times code of its own process.
set_source_files_properties(bench/scale_bench.cpp PROPERTIES COMPILE_OPTIONS -O2)
prof_sources(sources peers)
prof_tests(peer_tests "${sources}" EXCLUDE_FROM_ALL)
add_subdirectory(fuzz)
