#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/profile/ids.h"

namespace prof {

struct ProcessEntry {
  Pid pid{};
  std::uint64_t birth = 0;  // tells two users of one ID apart
  std::string name;
  std::string user;
  std::string command;
  bool is_denied = false;            // this user may not inspect it, so only its name is known
  std::vector<std::string> modules;  // their paths, the program's first
};

// The machine's processes, other than prof's own and the kernel's.
class ProcessDirectory {
 public:
  virtual ~ProcessDirectory() = default;

  // Those that are new since the last call, or may have begun another program or loaded a module. It is cheap when
  // there are none.
  virtual std::vector<ProcessEntry> changed() = 0;
  // How often to ask, so that waiting costs little and sampling still begins within a quarter of a second.
  virtual std::chrono::milliseconds interval() const = 0;

  // What would let this user inspect the others.
  virtual std::string how_to_inspect_all() const = 0;
};

}  // namespace prof
