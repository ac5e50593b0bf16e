# One libFuzzer program for each file. `./dev fuzz` runs them.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source ${sources})
  cmake_path(GET source STEM name)
  if(PROF_FUZZ)
    add_executable(${name} ${source})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name} OBJECT EXCLUDE_FROM_ALL ${source})  # so that the lint knows its flags
  endif()
  target_link_libraries(${name} PRIVATE prof_core prof_platform prof_symbolize)
endforeach()
