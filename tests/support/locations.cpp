#include "tests/support/locations.h"

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

#include "tests/support/scratch.h"
#include "tests/support/skip.h"

namespace prof::test {
namespace {

std::string cache_folder() {
  const char* cache = std::getenv("PROF_DEV_CACHE");
  const char* home = std::getenv("HOME");
  return cache ? cache : std::string(home ? home : "") + "/.cache/prof-dev";
}

}  // namespace

std::string source_path(const std::string& relative) { return PROF_SOURCE_DIR "/" + relative; }
std::string build_path(const std::string& relative) { return PROF_BUILD_DIR "/" + relative; }

std::string conda_path(const std::string& relative) { return cache_folder() + "/conda/" + relative; }

std::string node_path(const std::string& relative) {
  std::string path = cache_folder() + "/node/node_modules/" + relative;
  need_file(path, "npm, and `./dev test` installs it");
  return path;
}

unsigned line_with(const std::string& relative, const std::string& text) {
  const std::string source = read_text(source_path(relative));
  const std::size_t at = source.find(text);
  if (at == std::string::npos) throw std::runtime_error(relative + " lacks " + text);
  return 1 + static_cast<unsigned>(std::count(source.begin(), source.begin() + static_cast<std::ptrdiff_t>(at), '\n'));
}

}  // namespace prof::test
