#pragma once

#include <memory>

#include "core/calls/patching/target_memory.h"
#include "platform/windows/processes/remote_process.h"
#include "platform/windows/processes/suspension.h"

namespace prof::platform {

// The thread's ID in its TEB.
inline constexpr ThreadIdPlace teb_thread_id{.is_windows = true, .offset = 0x48};
inline constexpr ThreadIdPlace teb_thread_id_of_32_bit{.is_windows = true, .offset = 0x24};

// Zeroed memory that prof has mapped, and that it can map in other processes.
class Section {
 public:
  // Throws Error if it cannot be made.
  explicit Section(std::size_t size);

  HANDLE handle() const { return handle_.get(); }
  char* data() const { return view_.get(); }

 private:
  struct Unmap {
    void operator()(const char* view) const { UnmapViewOfFile(view); }
  };

  Handle handle_;
  std::unique_ptr<char, Unmap> view_;
};

class ProcessMemory final : public TargetMemory {
 public:
  // Throws Error if the process cannot be opened for writing. The suspender must outlive this; there is none for a
  // process that has not begun, whose threads need no stopping.
  ProcessMemory(Pid pid, Suspender* suspender)
      : process_(pid, PROCESS_VM_OPERATION | PROCESS_VM_WRITE), suspender_(suspender) {}

  bool has_shadow_stack() const override;
  ThreadIdPlace thread_id_place() override { return process_.is_32_bit() ? teb_thread_id_of_32_bit : teb_thread_id; }
  std::optional<std::uint64_t> birth_of(Pid other) const override;
  std::vector<std::unique_ptr<TargetThread>> threads() override;

  std::optional<std::string> read(std::uint64_t address, std::size_t size) override;
  bool write(std::uint64_t address, std::string_view bytes) override;
  std::size_t longest_rewritten_gap() const override;
  std::unique_ptr<CodeMemory> allocate_at(std::uint64_t address, std::size_t size) override;
  std::unique_ptr<SharedMemory> share(std::size_t size) override;
  std::string last_failure() const override { return error_text(last_error_); }

  const RemoteProcess& process() const { return process_; }
  // These return the address in the process, and throw Error if they cannot.
  std::uint64_t map(const Section& section);
  std::uint64_t allocate_data(std::size_t size);

  static bool is_process_running(Pid pid);

 private:
  bool succeeded(bool result);
  void check_allows_code() const;

  RemoteProcess process_;
  Suspender* suspender_;
  DWORD last_error_ = ERROR_SUCCESS;
};

}  // namespace prof::platform
