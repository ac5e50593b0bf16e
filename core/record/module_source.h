#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/profile/module.h"

namespace prof {

// What the recorder holds of a module for those who name it. The paths are of no use once it has ended.
struct HeldFiles {
  std::string binary;  // the bytes that were mapped
  std::string root;    // the root folder of the target, if that is not prof's own
  std::string advice;  // if a limit of prof's own may have kept the binary from being read: which, and the next step
  std::map<std::string, std::string> debug_copies;  // by the paths of the originals, which may have been rebuilt

  bool operator==(const HeldFiles&) const = default;
};

// A file that a target mapped as code, held from that moment so that it outlives deletion and replacement.
// A sampler gives the same object for every mapping of the same file, so the file is read once.
class ModuleSource {
 public:
  virtual ~ModuleSource() = default;

  // As the target knew it.
  virtual const std::string& path() const = 0;

  // For code that is not a binary's. Otherwise the unwinder reads this from the file.
  virtual std::optional<Module> description() const { return std::nullopt; }

  // Where prof and its children can read the bytes that were mapped, for as long as this object lives.
  // Empty when they are out of reach. The first call may be slow; the sampler's own thread never makes it.
  virtual const std::string& readable_path() = 0;
  // Has readable_path() lead to a private copy from now on, if one can be made.
  virtual void protect() {}
  // Likewise keeps a debug file as it is now, if there is one at that path of the target's.
  virtual void protect_debug_file(const std::string& /*path*/) {}
  virtual HeldFiles held_files() { return {readable_path()}; }
};

}  // namespace prof
