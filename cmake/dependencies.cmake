# The libraries that prof uses. All come from the system's packages; `./dev` installs them.

find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
if(CMAKE_CROSSCOMPILING)
  include(${CMAKE_CURRENT_LIST_DIR}/borrowed_headers.cmake)
  find_package(LLVM 19.1 REQUIRED CONFIG PATHS "${PROF_WINDOWS_LLVM}" NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
else()
  find_package(fmt REQUIRED)
  find_package(nlohmann_json REQUIRED)
  find_package(CLI11 REQUIRED)
  find_package(tsl-robin-map REQUIRED)
  # protozero is headers alone, and installs no CMake package.
  find_path(PROF_protozero_HEADERS protozero/pbf_builder.hpp REQUIRED)
  add_library(protozero::protozero INTERFACE IMPORTED)
  target_include_directories(protozero::protozero INTERFACE "${PROF_protozero_HEADERS}")
  if(BUILD_TESTING)
    find_package(Catch2 2.13 REQUIRED)
  endif()
  find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)
endif()

add_library(prof_llvm_support INTERFACE)
target_include_directories(prof_llvm_support SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(prof_llvm_support INTERFACE LLVMSupport)
add_library(prof_llvm INTERFACE)
target_link_libraries(prof_llvm INTERFACE prof_llvm_support
  LLVMDebugInfoDWARF LLVMDebugInfoPDB LLVMObject LLVMDemangle LLVMX86Disassembler LLVMX86Desc LLVMX86Info)

if(NOT WIN32)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(cfi REQUIRED IMPORTED_TARGET libdw libelf libunwind-generic liblzma)
  pkg_check_modules(bpf REQUIRED IMPORTED_TARGET libbpf)
endif()
