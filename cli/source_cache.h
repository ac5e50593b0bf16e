#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cli/command.h"
#include "core/profile/profile.h"
#include "platform/source_text.h"
#include "symbolize/locate/find_source.h"

namespace prof::cli {

// The options of every command that reads source files.
struct SourceOptions {
  std::vector<std::string> folders;
  std::string encoding;  // empty for UTF-8

  std::vector<Option> options();
  bool any_given() const { return !folders.empty() || !encoding.empty(); }
};

// Reads each source file once. Its results last as long as it does.
class SourceCache {
 public:
  struct File {
    FoundSource found;
    platform::SourceText text;
    bool was_reported = false;
  };

  // Throws Error for an encoding that the system does not know.
  SourceCache(const Profile& profile, SourceOptions options);

  // Null if it was not found. The first time, it warns of a file that is not what was compiled, or does not decode.
  const std::vector<std::string>* read(const SourceFile& file, ModuleId module);
  // The same without the warnings, for a caller that may not show the file.
  const File* find(const SourceFile& file, ModuleId module) { return load(file, module); }

 private:
  File* load(const SourceFile& file, ModuleId module);

  const Profile& profile_;
  SourceOptions options_;
  std::map<std::pair<std::string, std::string>, std::optional<File>> files_;  // by recorded path and checksum
};

}  // namespace prof::cli
