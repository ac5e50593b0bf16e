#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "core/record/polling/thread_inspector.h"
#include "platform/linux/descriptor.h"

namespace prof::platform {

// Inspects a thread through /proc. It keeps the files open where the limit allows, so that asking again is cheap.
class ProcThread final : public ThreadInspector {
 public:
  ProcThread(Pid pid, Tid tid);

  std::optional<CpuClocks> clocks() override;
  std::optional<ThreadState> state() override;
  // The snapshot has only rip and rsp.
  BlockedStack read_blocked_stack() override;

 private:
  Pid pid_;
  Tid tid_;
  Descriptor schedstat_;
  // These are opened when first needed.
  Descriptor stat_;
  Descriptor syscall_;
};

// Returns how many of the bytes it has filled. It stops at the end of the mapping.
std::size_t read_memory(Tid tid, std::uint64_t address, std::span<char> bytes);

// Up to `limit` bytes from that address, stopping at the end of the mapping.
std::string read_stack(Tid tid, std::uint64_t stack_pointer, std::size_t limit);

}  // namespace prof::platform
