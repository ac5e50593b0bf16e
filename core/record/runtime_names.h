#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>

#include "core/profile/interner.h"
#include "core/record/runtime_frame.h"

namespace prof {

// Makes frames for the lines that a runtime has named, and adds those names to the profile at once, as no file has
// them afterwards.
class RuntimeNames {
 public:
  RuntimeNames(Profile& profile, Interner& interner) : profile_(profile), interner_(interner) {}

  Frame frame_of(const RuntimeModule& module, const RuntimeFrame& named);

 private:
  struct KnownModule {
    ModuleId id{};
    std::unordered_map<std::uint64_t, SymbolId> functions;  // by hash
    std::map<std::string, SourceFileId> files;
  };

  Profile& profile_;
  Interner& interner_;
  std::map<std::string, KnownModule> modules_;  // by path
};

}  // namespace prof
