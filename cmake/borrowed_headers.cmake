# A cross-build borrows the header-only libraries of the machine that it runs on. Their folders are linked into one of
# its own, because the rest of that machine's headers would shadow MinGW's.
set(borrowed "${PROJECT_BINARY_DIR}/borrowed")
file(MAKE_DIRECTORY "${borrowed}")

function(prof_borrow target header)
  cmake_path(GET header PARENT_PATH folder)
  find_path(PROF_${folder}_HEADERS ${header} PATHS /usr/include /usr/local/include NO_CMAKE_FIND_ROOT_PATH REQUIRED)
  file(CREATE_LINK "${PROF_${folder}_HEADERS}/${folder}" "${borrowed}/${folder}" SYMBOLIC)
  add_library(${target} INTERFACE IMPORTED GLOBAL)
  target_include_directories(${target} INTERFACE "${borrowed}")
endfunction()

prof_borrow(fmt::fmt fmt/core.h)
target_compile_definitions(fmt::fmt INTERFACE FMT_HEADER_ONLY)
prof_borrow(nlohmann_json::nlohmann_json nlohmann/json.hpp)
prof_borrow(CLI11::CLI11 CLI/App.hpp)
if(BUILD_TESTING)
  prof_borrow(Catch2::Catch2 catch2/catch.hpp)
endif()
