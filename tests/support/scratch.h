#pragma once

#include <string>
#include <string_view>

namespace prof::test {

// A new, empty folder that is removed with all that it holds.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  ~Scratch();

  const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + '/' + name; }

 private:
  std::string path_;
};

// Both throw on failure.
std::string read_text(const std::string& path);
void write_text(const std::string& path, std::string_view bytes);

}  // namespace prof::test
