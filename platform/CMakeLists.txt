prof_sources(sources .)
add_library(prof_platform STATIC ${sources})
target_link_libraries(prof_platform PUBLIC prof_core)
if(WIN32)
  target_link_libraries(prof_platform PRIVATE advapi32 crypt32 ntdll psapi shell32 version)
  return()
endif()
target_link_libraries(prof_platform PRIVATE PkgConfig::bpf $<$<BOOL:${PROF_ICONV}>:${PROF_ICONV}>)
target_include_directories(prof_platform SYSTEM PRIVATE ${PROF_curl_HEADERS} ${PROF_debuginfod_HEADERS})

set(bpf_source "${CMAKE_CURRENT_SOURCE_DIR}/linux/probes/count_calls.bpf.c")
# For the BPF target, clang does not look in the folder that has this machine's <asm/...>.
set(bpf_includes ${bpf_INCLUDE_DIRS} ${CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES})
list(TRANSFORM bpf_includes PREPEND -idirafter)
# libbpf reads the maps' definitions from the object's own BTF, which -g makes. BPF v3 needs Linux 5.1.
add_custom_command(OUTPUT count_calls.bpf.o
  COMMAND "${PROF_CLANG}" --target=bpfel -mcpu=v3 -O2 -g -Wall -Wextra ${werror}
          "-ffile-prefix-map=${PROJECT_SOURCE_DIR}=." -fdebug-compilation-dir=. "-I${PROJECT_SOURCE_DIR}" ${bpf_includes}
          -c "${bpf_source}" -o count_calls.bpf.o
  DEPENDS "${bpf_source}" linux/probes/bpf_layout.h
  VERBATIM)
prof_embed(bpf_object count_calls.bpf.o platform/linux/probes/bpf_object.h prof::platform::count_calls_object)
target_sources(prof_platform PRIVATE "${bpf_object}")
