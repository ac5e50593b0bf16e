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
embed(page_script data.js folding.js paths.js query.js search.js branches.js state.js parts.js tables.js header.js
      timeline.js flame_view.js tree_views.js functions_view.js health_view.js call_views.js details_view.js main.js)
embed(flame_script flame.js)
file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/assets.next" "${assets}")
file(COPY_FILE "${CMAKE_CURRENT_BINARY_DIR}/assets.next" "${CMAKE_CURRENT_BINARY_DIR}/assets.cpp" ONLY_IF_DIFFERENT)

# The routines that run in a target are one block of code for both systems. Linking it proves that it needs nothing.
function(build_routines name)
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/calls/patching/stub_routines.c")
  add_custom_command(OUTPUT ${name}.bin
    COMMAND "${PROF_CLANG}" ${ARGN} -O2 -Wall -Wextra ${werror} -ffreestanding -fPIC -mgeneral-regs-only
            -fno-jump-tables -fno-optimize-sibling-calls -fno-stack-protector -fcf-protection=none
            -fno-asynchronous-unwind-tables -nostdlib -static
            -Wl,-Ttext=0,--entry=0,--build-id=none,-z,norelro "-I${PROJECT_SOURCE_DIR}" "${source}" -o ${name}.elf
    COMMAND "${PROF_OBJCOPY}" --output-target=binary --remove-section=.got.plt ${name}.elf ${name}.bin
    DEPENDS "${source}" calls/patching/stub_layout.h
    VERBATIM)
  prof_embed(embedded ${name}.bin core/calls/patching/stub_routines.h prof::${name})
  set(routines ${routines} "${embedded}" PARENT_SCOPE)
endfunction()
build_routines(stub_routines --target=x86_64-linux-gnu -mno-red-zone)
build_routines(stub_routines_32 --target=i686-linux-gnu -malign-double -mregparm=3)

prof_sources(sources .)
add_library(prof_core STATIC ${sources} "${CMAKE_CURRENT_BINARY_DIR}/assets.cpp" ${routines})
# prof_unicode defines what base/text/unicode.h declares. It is built in symbolize/, which may include LLVM.
target_link_libraries(prof_core PUBLIC prof_options fmt::fmt tsl::robin_map Threads::Threads
                                PRIVATE ZLIB::ZLIB nlohmann_json::nlohmann_json protozero::protozero prof_unicode)

if(PROF_SANITIZE)
  # The simulated machine runs these for hours of its own time. Optimising all files would cost more than it saves.
  file(GLOB hot_sources record/polling/*.cpp record/recorder.cpp record/event_queue.cpp record/event_consumer.cpp)
  set_source_files_properties(${hot_sources} PROPERTIES COMPILE_OPTIONS -O1)
endif()
