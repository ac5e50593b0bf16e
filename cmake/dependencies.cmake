# The libraries that prof uses. docs/building.md lists their versions; `./dev` installs them on Debian.

find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
if(CMAKE_CROSSCOMPILING OR PROF_PORTABLE)
  include(${CMAKE_CURRENT_LIST_DIR}/borrowed_headers.cmake)
else()
  find_package(fmt 9 REQUIRED)
  if(fmt_VERSION VERSION_GREATER_EQUAL 12)
    # prof includes <fmt/core.h>, which is the lighter header in older versions. This keeps fmt::format in it.
    target_compile_definitions(fmt::fmt INTERFACE FMT_DEPRECATED_HEAVY_CORE)
  endif()
  find_package(nlohmann_json REQUIRED)
  find_package(CLI11 REQUIRED)
  find_package(tsl-robin-map REQUIRED)
  # protozero is headers alone, and installs no CMake package.
  find_path(PROF_protozero_HEADERS protozero/pbf_builder.hpp REQUIRED)
  add_library(protozero::protozero INTERFACE IMPORTED)
  target_include_directories(protozero::protozero INTERFACE "${PROF_protozero_HEADERS}")
  if(BUILD_TESTING)
    find_package(Catch2 REQUIRED)
  endif()
endif()

# LLVM's package accepts only its own version, so the range is checked here. -DLLVM_DIR chooses among several.
set(oldest_llvm 19)
if(CMAKE_CROSSCOMPILING)
  find_package(LLVM REQUIRED CONFIG PATHS "${PROF_WINDOWS_LLVM}" NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
else()
  file(GLOB versioned_llvms /usr/lib/llvm-* /usr/lib64/llvm* /usr/lib/llvm/*)
  list(SORT versioned_llvms COMPARE NATURAL ORDER DESCENDING)
  find_package(LLVM REQUIRED CONFIG HINTS /usr/lib/llvm-19 ${versioned_llvms})
endif()
if(LLVM_VERSION_MAJOR LESS oldest_llvm)
  message(FATAL_ERROR "prof needs LLVM ${oldest_llvm} or later, and ${LLVM_DIR} has ${LLVM_VERSION}. "
                      "Give another with -DLLVM_DIR.")
endif()

# Static libraries make a helper process start sooner, but some distributions ship only libLLVM.so.
option(PROF_SHARED_LLVM "Link libLLVM.so even where there are static libraries" OFF)
add_library(prof_llvm_support INTERFACE)
target_include_directories(prof_llvm_support SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
add_library(prof_llvm INTERFACE)
target_link_libraries(prof_llvm INTERFACE prof_llvm_support)
if(PROF_SHARED_LLVM OR NOT TARGET LLVMDebugInfoDWARF)
  target_link_libraries(prof_llvm_support INTERFACE LLVM)
else()
  target_link_libraries(prof_llvm_support INTERFACE LLVMSupport)
  target_link_libraries(prof_llvm INTERFACE
    LLVMDebugInfoDWARF LLVMDebugInfoPDB LLVMObject LLVMDemangle LLVMX86Disassembler LLVMX86Desc LLVMX86Info)
endif()

if(PROF_PORTABLE)
  include(${CMAKE_CURRENT_LIST_DIR}/portable_libraries.cmake)
elseif(NOT WIN32)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(cfi REQUIRED IMPORTED_TARGET libdw libelf libunwind-generic liblzma)
  pkg_check_modules(bpf REQUIRED IMPORTED_TARGET libbpf)
  # These two are loaded only when a symbol server is asked, so only their headers are needed.
  find_path(PROF_curl_HEADERS curl/curl.h REQUIRED)
  find_path(PROF_debuginfod_HEADERS elfutils/debuginfod.h REQUIRED)
  # glibc has iconv, but where GNU libiconv is installed beside the other libraries, its header is the one that is found.
  find_library(PROF_ICONV iconv)
  set(exceptions_library gcc_s)
endif()
