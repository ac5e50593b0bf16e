prof_sources(sources .)
add_library(prof_platform STATIC ${sources})
target_link_libraries(prof_platform PUBLIC prof_core)
