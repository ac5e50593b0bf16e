#include "tests/support/scratch.h"

#include <fstream>
#include <random>
#include <sstream>
#include <stdexcept>

#include "core/base/text/path.h"

namespace prof::test {

Scratch::Scratch() {
  std::random_device random;
  std::filesystem::path path;
  do {
    path = std::filesystem::temp_directory_path() / ("prof-test-" + std::to_string(random()));
  } while (!std::filesystem::create_directory(path));
  path_ = from_native_path(std::filesystem::canonical(path));
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(to_native_path(path_), ignored);
}

std::string read_text(const std::string& path) {
  const std::ifstream file(to_native_path(path), std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path);
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

void write_text(const std::string& path, std::string_view bytes) {
  std::ofstream file(to_native_path(path), std::ios::binary);
  if (!(file << bytes).flush()) throw std::runtime_error("cannot write " + path);
}

}  // namespace prof::test
