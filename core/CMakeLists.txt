prof_sources(sources .)
add_library(prof_core STATIC ${sources})
target_link_libraries(prof_core PUBLIC prof_options fmt::fmt Threads::Threads
                                PRIVATE ZLIB::ZLIB nlohmann_json::nlohmann_json)
