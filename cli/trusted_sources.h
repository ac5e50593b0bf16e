#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cli/source_cache.h"
#include "core/export/page_sources.h"
#include "core/export/source_trust.h"

namespace prof::cli {

// Reads the source files that may go into a page: it gathers the evidence that SourceTrust asks for.
class TrustedSources final : private LocalBinaries {
 public:
  // `recording` is the path of the profile's file.
  TrustedSources(const Profile& profile, const std::string& recording, SourceOptions options);

  PageSource read(const SourceFile& file, ModuleId module);
  // They list the files that were found and refused.
  std::vector<std::string> notes() const;

 private:
  struct Binary {
    Module module;  // as the file describes itself
    FileStatus status;
    std::optional<std::set<std::string>> source_paths;  // read when they are first needed
  };

  std::optional<FileStatus> status(ModuleId module) override;
  bool names_source(ModuleId module, const std::string& path) override;

  const Profile& profile_;
  SourceCache cache_;
  SourceTrust trust_;
  std::map<ModuleId, std::optional<Binary>> binaries_;
  std::set<std::string> used_;                  // by the paths at which they were found
  std::map<std::string, std::string> refused_;  // likewise, with the reasons
};

}  // namespace prof::cli
