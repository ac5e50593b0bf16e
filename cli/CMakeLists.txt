prof_sources(sources .)
add_executable(prof ${sources})
target_link_libraries(prof PRIVATE prof_core prof_platform prof_symbolize CLI11::CLI11)
target_compile_definitions(prof PRIVATE "PROF_VERSION=\"${PROJECT_VERSION}\"")
set_target_properties(prof PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
# CLI11 is large and runs once, so it is built for a short compile.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O0)
