# The page's files are embedded as text, so that building needs no tool of theirs.
set(assets "#include \"core/export/assets.h\"\n")
function(embed name)
  string(APPEND assets "const std::string_view prof::assets::${name} =\n")
  foreach(file ${ARGN})
    file(READ export/page/${file} text)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS export/page/${file})
    string(APPEND assets "R\"asset(${text})asset\"\n")
  endforeach()
  set(assets "${assets};\n" PARENT_SCOPE)
endfunction()
embed(page_html page.html)
embed(page_style page.css)
embed(page_script data.js query.js parts.js flame_view.js call_views.js table_views.js timeline.js main.js)
embed(flame_script flame.js)
file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/assets.next" "${assets}")
file(COPY_FILE "${CMAKE_CURRENT_BINARY_DIR}/assets.next" "${CMAKE_CURRENT_BINARY_DIR}/assets.cpp" ONLY_IF_DIFFERENT)

prof_sources(sources .)
add_library(prof_core STATIC ${sources} "${CMAKE_CURRENT_BINARY_DIR}/assets.cpp")
# prof_unicode defines what base/text/unicode.h declares. It is built in symbolize/, which may include LLVM.
target_link_libraries(prof_core PUBLIC prof_options fmt::fmt tsl::robin_map Threads::Threads
                                PRIVATE ZLIB::ZLIB nlohmann_json::nlohmann_json protozero::protozero prof_unicode)
