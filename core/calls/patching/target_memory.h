#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/calls/load_watcher.h"
#include "core/profile/ids.h"

namespace prof {

// A thread of the target. If it was stopped, destroying this resumes it, and so does prof's death.
class TargetThread {
 public:
  virtual ~TargetThread() = default;

  virtual Tid id() const = 0;
  // False if it has ended. Throws Error if it may not be stopped.
  virtual bool stop() = 0;
  // Of a stopped thread. Nothing if its registers cannot be read.
  virtual std::optional<std::uint64_t> instruction_pointer() = 0;
  // Likewise, but 0.
  virtual std::uint64_t stack_pointer() = 0;
};

// Zeroed memory that both the target and prof have mapped, so that prof can read it after the target has ended.
// Destroying this unmaps only prof's view.
class SharedMemory {
 public:
  virtual ~SharedMemory() = default;

  virtual std::uint64_t address_in_target() const = 0;
  virtual char* data() = 0;
  // How many processes other than prof have it mapped. Forked children do. 0 on a system that has none.
  virtual std::size_t users() const { return 0; }
};

// Memory that the target can execute and not write. It stays there for the rest of the process's life.
class CodeMemory {
 public:
  virtual ~CodeMemory() = default;

  // No thread may be running it meanwhile. A forked child sees the change too.
  virtual bool fill(std::string_view bytes) = 0;
};

// Where a thread's ID is, from the start of the block that fs or gs points to.
struct ThreadIdPlace {
  bool is_windows = false;
  std::uint32_t offset = 0;
  Tid where_zero{};  // glibc before 2.34 leaves it 0 in the first thread until libpthread has started
};

// The system calls with which code is changed in another process. It makes no decisions: stop_all_threads(),
// allocate_near() and Stubs do. The process can end at any moment, and each call then fails.
class TargetMemory {
 public:
  // allocate_at() takes multiples of this. It is Windows' allocation granularity, and a multiple of the page size.
  static constexpr std::uint64_t allocation_alignment = 64 << 10;

  virtual ~TargetMemory() = default;

  // Whether the CPU checks each return address against a copy that only `call` can push (Intel CET).
  virtual bool has_shadow_stack() const = 0;
  // Throws Error if the process keeps it in no known place; its kind is StillStarting if it does not yet.
  virtual ThreadIdPlace thread_id_place() = 0;
  // When another process that the target's memory names, such as an earlier prof, was started, in the system's own
  // units. Nothing if no running process has that ID, and 0 if one has but may not be asked.
  virtual std::optional<std::uint64_t> birth_of(Pid other) const = 0;
  // Those that exist now. None is stopped yet.
  virtual std::vector<std::unique_ptr<TargetThread>> threads() = 0;
  // Until this is called with nothing, other threads need not be stopped, for as long as that one is really held.
  virtual void stop_only(const std::optional<HeldThread>& /*thread*/) {}

  // Nothing unless all of it could be read.
  virtual std::optional<std::string> read(std::uint64_t address, std::size_t size) = 0;
  // It also writes to code that the target itself may only read and execute.
  virtual bool write(std::uint64_t address, std::string_view bytes) = 0;
  // Where a write is very slow, changes that are up to this far apart are written as one.
  virtual std::size_t longest_rewritten_gap() const { return 0; }
  // Null if any of that range is in use. These two throw Error, with the reason, if the process allows no such memory.
  virtual std::unique_ptr<CodeMemory> allocate_at(std::uint64_t address, std::size_t size) = 0;
  virtual std::unique_ptr<SharedMemory> share(std::size_t size) = 0;

  // The system's words for why the last read or write that failed did so.
  virtual std::string last_failure() const = 0;
};

}  // namespace prof
