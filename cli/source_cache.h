#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/profile/profile.h"
#include "symbolize/locate/find_source.h"

namespace prof::cli {

// Reads each source file once, and warns of one that is not what was compiled.
class SourceCache {
 public:
  SourceCache(const Profile& profile, std::vector<std::string> folders)
      : profile_(profile), folders_(std::move(folders)) {}

  // Null if it was not found. The result lasts as long as this object.
  const std::vector<std::string>* read(const SourceFile& file, ModuleId module);

 private:
  const Profile& profile_;
  std::vector<std::string> folders_;
  std::map<std::string, std::optional<SourceText>> files_;
};

}  // namespace prof::cli
