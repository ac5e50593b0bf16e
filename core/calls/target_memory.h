#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/profile/ids.h"

namespace prof {

// A thread of the target. If it was stopped, destroying this resumes it, and so does prof's death.
class TargetThread {
 public:
  virtual ~TargetThread() = default;

  virtual Tid id() const = 0;
  // False if it cannot be stopped, as when it has ended.
  virtual bool stop() = 0;
  // Of a stopped thread. Nothing if its registers cannot be read.
  virtual std::optional<std::uint64_t> instruction_pointer() = 0;
};

// Zeroed memory that both the target and prof have mapped, so that prof can read it after the target has ended.
// Destroying this unmaps only prof's view.
class SharedMemory {
 public:
  virtual ~SharedMemory() = default;

  virtual std::uint64_t address_in_target() const = 0;
  // The aligned 64 bits at this offset in bytes.
  virtual std::uint64_t word_at(std::size_t offset) const = 0;
};

// The system calls with which code is changed in another process. It makes no decisions: stop_all_threads(),
// allocate_near() and Patches do. The process can end at any moment, and each call then fails.
class TargetMemory {
 public:
  // allocate_at() takes multiples of this. It is Windows' allocation granularity, and a multiple of the page size.
  static constexpr std::uint64_t allocation_alignment = 64 << 10;

  virtual ~TargetMemory() = default;

  virtual bool has_ended() const = 0;
  // Whether the CPU checks each return address against a copy that only `call` can push (Intel CET).
  virtual bool has_shadow_stack() const = 0;
  // Those that exist now. None is stopped yet.
  virtual std::vector<std::unique_ptr<TargetThread>> threads() = 0;

  // Nothing unless all of it could be read.
  virtual std::optional<std::string> read(std::uint64_t address, std::size_t size) = 0;
  // It also writes to code that the target itself may only read and execute.
  virtual bool write(std::uint64_t address, std::string_view bytes) = 0;
  // Maps writable memory exactly there, for the rest of the process's life. False if any of that range is in use.
  virtual bool allocate_at(std::uint64_t address, std::size_t size) = 0;
  // Makes allocated memory executable and no longer writable.
  virtual bool make_executable(std::uint64_t address, std::size_t size) = 0;
  // Null if it fails.
  virtual std::unique_ptr<SharedMemory> share(std::size_t size) = 0;

  // The system's words for why the last of those five that failed did so.
  virtual std::string last_failure() const = 0;
};

}  // namespace prof
