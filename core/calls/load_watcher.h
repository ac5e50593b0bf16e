#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/profile/ids.h"

namespace prof {

// A thread that is waiting for prof in the loader.
struct HeldThread {
  Tid tid{};
  std::function<bool()> is_still_held;  // it stops waiting if prof is stopped for long
};

// A module in a process.
struct LoadedCode {
  std::string path;           // as the process knows it
  std::string readable_path;  // where prof can read it
  std::uint64_t base = 0;     // a PE image's; of an ELF file, its code's address less that code's offset in the file
  std::uint64_t version = 0;  // tells the builds at one path apart
  std::optional<HeldThread> loader;  // if it is known that none of its code can run until that thread goes on
};

// Tells which modules a process has, and can hold the process at each load until probes are in.
//
// A held thread waits in a stub, and only for as long as prof shows signs of life. Between loads nothing traces or
// debugs the process.
class LoadWatcher {
 public:
  struct Listener {
    std::function<bool(const std::string& path)> is_wanted;
    // Called on a thread of the watcher's, while a held process may just have loaded or unloaded a wanted module.
    // A new one's code has not run yet.
    std::function<void(Pid)> on_change;
  };

  virtual ~LoadWatcher() = default;

  // It must come first.
  virtual void listen(Listener listener) = 0;
  // The wanted ones. Empty if the process has ended.
  virtual std::vector<LoadedCode> loaded(Pid pid) = 0;
  virtual bool is_running(Pid pid) = 0;

  // A launched command, which must not have begun, and all its descendants. These two throw Error if they cannot.
  virtual void hold_command(Pid pid) = 0;
  // A process that is running, from its next load on.
  virtual void hold_running(Pid pid) = 0;
  // Whether it is a command or descendant that has been held from its start, or is about to be.
  virtual bool holds_from_start(Pid pid) = 0;
  // During `on_change`, on a system where stopping a thread can disturb it.
  virtual std::optional<HeldThread> held_thread() { return std::nullopt; }
  // Whether a held process has gone on without prof, or begun a program that could not be held.
  virtual bool has_missed() const = 0;

  // Ends all holding. Once this has returned, `on_change` is not running and will not be called again.
  virtual void release() = 0;
};

}  // namespace prof
