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
# As headers alone, its formatting code would be compiled again for every file. This is what those files need of it.
file(CONFIGURE OUTPUT fmt_once.cpp CONTENT [[
#include <fmt/format-inl.h>
namespace fmt::detail {
template auto dragonbox::to_decimal(float) noexcept -> dragonbox::decimal_fp<float>;
template auto dragonbox::to_decimal(double) noexcept -> dragonbox::decimal_fp<double>;
template auto locale_ref::get<std::locale>() const -> std::locale;
template locale_ref::locale_ref(const std::locale&);
template auto thousands_sep_impl(locale_ref) -> thousands_sep_result<char>;
template auto decimal_point_impl(locale_ref) -> char;
template void buffer<char>::append(const char*, const char*);
}
]])
add_library(fmt_once STATIC "${PROJECT_BINARY_DIR}/fmt_once.cpp")
target_include_directories(fmt_once SYSTEM PRIVATE "${borrowed}")
target_link_libraries(fmt::fmt INTERFACE fmt_once)
prof_borrow(nlohmann_json::nlohmann_json nlohmann/json.hpp)
prof_borrow(CLI11::CLI11 CLI/App.hpp)
prof_borrow(tsl::robin_map tsl/robin_map.h)
prof_borrow(protozero::protozero protozero/pbf_builder.hpp)
if(BUILD_TESTING)
  prof_borrow(Catch2::Catch2 catch2/catch.hpp)
endif()
