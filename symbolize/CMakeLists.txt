# Unicode's tables, for prof_core. This is a library of its own because the rest of this folder depends on prof_core.
add_library(prof_unicode STATIC unicode/llvm_unicode.cpp)
target_link_libraries(prof_unicode PRIVATE prof_options prof_llvm_support)

prof_sources(sources .)
list(FILTER sources EXCLUDE REGEX "(^|/)unicode/")
add_library(prof_symbolize STATIC ${sources})
target_link_libraries(prof_symbolize PUBLIC prof_core prof_llvm)
if(NOT WIN32)
  # libunwind would otherwise take over C++ exceptions, and it aborts when no descriptor is free.
  target_link_libraries(prof_symbolize PUBLIC ${exceptions_library} PkgConfig::cfi)
endif()
