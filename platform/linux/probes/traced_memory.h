#pragma once

#include <string_view>

#include "core/base/address_range.h"
#include "core/base/error.h"
#include "core/calls/patching/target_memory.h"
#include "platform/linux/descriptor.h"
#include "platform/linux/probes/shared_segment.h"
#include "platform/linux/probes/tracee.h"

namespace prof::platform {

// A process that is changed through ptrace. It is traced only during each call, so any thread of prof may use this, one
// at a time. Reading takes no stop.
class TracedMemory final : public TargetMemory {
 public:
  // `only_thread` is for a process that has just begun a program, and that the caller is holding.
  explicit TracedMemory(Pid pid, Tracee* only_thread = nullptr) : pid_(pid), only_thread_(only_thread) {}

  bool has_shadow_stack() const override;
  ThreadIdPlace thread_id_place() override;
  std::optional<std::uint64_t> birth_of(Pid other) const override;
  std::vector<std::unique_ptr<TargetThread>> threads() override;
  void stop_only(const std::optional<HeldThread>& thread) override { held_thread_ = thread; }

  std::optional<std::string> read(std::uint64_t address, std::size_t size) override;
  bool write(std::uint64_t address, std::string_view bytes) override;
  std::unique_ptr<CodeMemory> allocate_at(std::uint64_t address, std::size_t size) override;
  std::unique_ptr<SharedMemory> share(std::size_t size) override;
  std::string last_failure() const override;

  // Maps a segment for reading and writing, and returns where. Throws Error if it cannot.
  std::uint64_t attach(const SharedSegment& segment);

 private:
  std::vector<Tid> threads_to_stop() const;
  std::unique_ptr<Tracee> stop_one_thread();
  void check_may_inject() const;
  std::int64_t call_shmat(const SharedSegment& segment, std::uint64_t address, int flags);

  Pid pid_;
  Tracee* only_thread_;
  std::optional<HeldThread> held_thread_;
  Tracee::Group stopped_;
  Descriptor memory_;               // while threads are stopped
  std::vector<AddressRange> used_;  // as of the last mapping
  int last_error_ = 0;
};

// For a mapping that failed with this errno.
Error no_executable_memory(std::string_view who, int reason);

}  // namespace prof::platform
