#pragma once

#include <string>

#include "core/record/module_source.h"

namespace prof::test {

// A module that is read at its own path.
class NamedSource final : public ModuleSource {
 public:
  explicit NamedSource(std::string path) : path_(std::move(path)) {}

  const std::string& path() const override { return path_; }
  const std::string& readable_path() override { return path_; }

 private:
  std::string path_;
};

}  // namespace prof::test
