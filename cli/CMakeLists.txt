prof_sources(sources .)
add_executable(prof ${sources})
target_link_libraries(prof PRIVATE prof_core prof_platform prof_symbolize CLI11::CLI11)
target_compile_definitions(prof PRIVATE "PROF_VERSION=\"${PROJECT_VERSION}\"")
set_target_properties(prof PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
if(NOT WIN32)
  # `prof doctor --verify` finds its programs' functions by name, also in a prof that has been stripped.
  target_link_options(prof PRIVATE "LINKER:--export-dynamic-symbol=prof_known_*")
endif()
# CLI11 is large and runs once, so it is built for a short compile.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O0)
