#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "core/profile/profile.h"
#include "symbolize/locate/find_source.h"

namespace prof::cli {

// The options of every command that reads source files.
struct SourceOptions {
  std::vector<std::string> folders;

  std::vector<Option> options();
  bool any_given() const { return !folders.empty(); }
};

// Reads each source file once, and warns of one that is not what was compiled.
class SourceCache {
 public:
  SourceCache(const Profile& profile, SourceOptions options) : profile_(profile), options_(std::move(options)) {}

  // Null if it was not found. The result lasts as long as this object.
  const std::vector<std::string>* read(const SourceFile& file, ModuleId module);

 private:
  const Profile& profile_;
  SourceOptions options_;
  std::map<std::string, std::optional<SourceText>> files_;
};

}  // namespace prof::cli
