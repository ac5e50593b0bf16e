# What all of prof's own targets share: how sources are chosen, and how they are compiled.

# Sets OUT to the .cpp files under the given folders that belong to the system being built.
# A file belongs to one system when it is in a folder named for it, or its name ends in _linux or _windows.
# The CFI unwinder needs elfutils and libunwind, so cfi/ is Linux's.
function(prof_sources out)
  list(TRANSFORM ARGN APPEND "/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" ${patterns})
  if(WIN32)
    list(FILTER sources EXCLUDE REGEX "(^|/)(linux|cfi)/|_linux\\.cpp$")
  else()
    list(FILTER sources EXCLUDE REGEX "(^|/)windows/|_windows\\.cpp$")
  endif()
  set(${out} ${sources} PARENT_SCOPE)
endfunction()

# Code that runs outside prof, in a target or in the kernel, is compiled by clang whichever compiler builds the rest.
find_program(PROF_CLANG NAMES clang-19 clang REQUIRED)
find_program(PROF_OBJCOPY NAMES objcopy llvm-objcopy REQUIRED)

# Sets OUT to a generated source that defines NAME, a span that HEADER declares, as the bytes of the built file INPUT.
function(prof_embed out input header name)
  set(script "${PROJECT_SOURCE_DIR}/cmake/embed_bytes.cmake")
  add_custom_command(OUTPUT ${input}.cpp
    COMMAND "${CMAKE_COMMAND}" -DINPUT=${input} -DOUTPUT=${input}.cpp -DHEADER=${header} -DNAME=${name} -P "${script}"
    DEPENDS "${CMAKE_CURRENT_BINARY_DIR}/${input}" "${script}"
    VERBATIM)
  set(${out} "${CMAKE_CURRENT_BINARY_DIR}/${input}.cpp" PARENT_SCOPE)
endfunction()

add_library(prof_options INTERFACE)
target_include_directories(prof_options INTERFACE "${PROJECT_SOURCE_DIR}")
if(PROF_WERROR)
  set(werror -Werror)
endif()
if(MSVC)
  target_compile_options(prof_options INTERFACE /utf-8 /permissive- /bigobj)
else()
  # Designated initialisers leave fields at their defaults on purpose.
  target_compile_options(prof_options INTERFACE
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers
    -Wnon-virtual-dtor ${werror})
  target_link_options(prof_options INTERFACE -Wl,--gc-sections)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC reports overlaps and overflows in std::string, and reads of unset members in std::variant, that are not there.
  target_compile_options(prof_options INTERFACE -Wno-restrict -Wno-stringop-overflow -Wno-maybe-uninitialized)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND NOT MSVC)
  # The page's script is embedded as one string, which is longer than the standard promises.
  target_compile_options(prof_options INTERFACE -Wno-overlength-strings)
  # GCC 12's std::stable_sort uses a deprecated function, which clang reports although it is in a system header.
  target_compile_options(prof_options INTERFACE -Wno-deprecated-declarations)
endif()
if(PROF_SANITIZE)
  target_compile_options(prof_options INTERFACE -fsanitize=${PROF_SANITIZE} -fno-sanitize-recover=all)
  target_compile_definitions(prof_options INTERFACE _GLIBCXX_ASSERTIONS PROF_SANITIZED)
  target_link_options(prof_options INTERFACE -fsanitize=${PROF_SANITIZE})
endif()
if(PROF_FUZZ)
  target_compile_options(prof_options INTERFACE -fsanitize=fuzzer-no-link -Wno-error)
endif()
if(WIN32)
  target_compile_definitions(prof_options INTERFACE _WIN32_WINNT=0x0A00 NOMINMAX WIN32_LEAN_AND_MEAN UNICODE)
  if(MSVC)
    target_link_options(prof_options INTERFACE /STACK:8388608 /MANIFEST:NO)
  else()
    target_link_options(prof_options INTERFACE -static -Wl,--stack,8388608)
  endif()
else()
  target_link_options(prof_options INTERFACE -Wl,--as-needed)
  # lld links the static LLVM libraries several times faster than GNU ld.
  find_program(PROF_LLD ld.lld PATHS /usr/lib/llvm-19/bin NO_DEFAULT_PATH)
  if(PROF_LLD)
    cmake_path(GET PROF_LLD PARENT_PATH lld_folder)
    target_link_options(prof_options INTERFACE -fuse-ld=lld "-B${lld_folder}")
  endif()
endif()

find_program(PROF_CCACHE ccache)
if(PROF_CCACHE AND CMAKE_HOST_UNIX)
  # With a base folder, every checkout shares the same cache entries.
  set(CMAKE_CXX_COMPILER_LAUNCHER env "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}" CCACHE_NOHASHDIR=1 "${PROF_CCACHE}")
endif()
