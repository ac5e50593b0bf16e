prof_sources(sources .)
add_executable(prof ${sources})
target_link_libraries(prof PRIVATE prof_core prof_platform prof_symbolize CLI11::CLI11)
target_compile_definitions(prof PRIVATE "PROF_VERSION=\"${PROJECT_VERSION}\"")
set_target_properties(prof PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
if(WIN32)
  enable_language(RC)
  configure_file(windows/prof.rc.in prof.rc @ONLY)
  target_sources(prof PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/prof.rc")
  set_source_files_properties("${CMAKE_CURRENT_BINARY_DIR}/prof.rc" PROPERTIES
    OBJECT_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/windows/prof.manifest")
else()
  # `prof doctor --verify` finds its programs' functions by name, also in a prof that has been stripped.
  target_link_options(prof PRIVATE "LINKER:--export-dynamic-symbol=prof_known_*")
endif()
# CLI11 is large and runs once, so it is built for a short compile.
if(NOT MSVC)
  set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O0)
endif()
