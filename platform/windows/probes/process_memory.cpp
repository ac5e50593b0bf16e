#include "platform/windows/probes/process_memory.h"

#include "platform/windows/processes/remote_process.h"

namespace prof::platform {
namespace {

void* as_pointer(std::uint64_t address) { return reinterpret_cast<void*>(address); }

class Thread final : public TargetThread {
 public:
  static constexpr DWORD access =
      THREAD_SUSPEND_RESUME | THREAD_GET_CONTEXT | THREAD_QUERY_INFORMATION | THREAD_SET_INFORMATION;

  Thread(Handle handle, Suspender& suspender)
      : handle_(std::move(handle)), id_(GetThreadId(handle_.get())), suspender_(suspender) {}

  Tid id() const override { return static_cast<Tid>(id_); }

  bool stop() override {
    suspend_handle_ = suspender_.open(handle_.get(), id_);
    std::optional<Suspender::Suspension> suspension = suspender_.suspend(suspend_handle_);
    if (!suspension) return false;
    suspension_.emplace(std::move(*suspension));
    // Suspending only asks the thread to stop. Reading its registers waits until it has.
    CONTEXT registers{};
    registers.ContextFlags = CONTEXT_CONTROL;
    if (GetThreadContext(handle_.get(), &registers)) rip_ = registers.Rip;
    return true;
  }

  std::optional<std::uint64_t> instruction_pointer() override { return rip_; }

 private:
  Handle handle_;
  DWORD id_;
  Suspender& suspender_;
  SuspendHandle suspend_handle_;
  std::optional<Suspender::Suspension> suspension_;  // after the handles, which it needs as it is destroyed
  std::optional<std::uint64_t> rip_;
};

struct UnmapView {
  void operator()(const void* view) const { UnmapViewOfFile(view); }
};
using View = std::unique_ptr<const void, UnmapView>;

class SharedSection final : public SharedMemory {
 public:
  SharedSection(View view, std::uint64_t address_in_target)
      : view_(std::move(view)), address_in_target_(address_in_target) {}

  std::uint64_t address_in_target() const override { return address_in_target_; }
  std::uint64_t word_at(std::size_t offset) const override {
    return static_cast<const volatile std::uint64_t*>(view_.get())[offset / sizeof(std::uint64_t)];
  }

 private:
  View view_;
  std::uint64_t address_in_target_;
};

class ProcessMemory final : public TargetMemory {
 public:
  ProcessMemory(Pid pid, Suspender& suspender)
      : process_(pid, PROCESS_VM_OPERATION | PROCESS_VM_WRITE), suspender_(suspender) {}

  bool has_ended() const override { return process_.has_ended(); }

  bool has_shadow_stack() const override {
    // ProcessUserShadowStackPolicy and its EnableUserShadowStack bit, which MinGW's headers lack.
    constexpr auto policy = static_cast<PROCESS_MITIGATION_POLICY>(15);
    constexpr DWORD enabled = 1;
    DWORD flags = 0;
    return !is_wine() && GetProcessMitigationPolicy(process_.handle(), policy, &flags, sizeof flags) &&
           (flags & enabled) != 0;
  }

  std::vector<std::unique_ptr<TargetThread>> threads() override {
    std::vector<std::unique_ptr<TargetThread>> all;
    for (Handle& handle : process_.open_threads(Thread::access))
      all.push_back(std::make_unique<Thread>(std::move(handle), suspender_));
    return all;
  }

  std::optional<std::string> read(std::uint64_t address, std::size_t size) override {
    std::string bytes(size, '\0');
    if (!succeeded(process_.read(address, bytes.data(), size))) return std::nullopt;
    return bytes;
  }

  bool write(std::uint64_t address, std::string_view bytes) override {
    if (!succeeded(WriteProcessMemory(process_.handle(), as_pointer(address), bytes.data(), bytes.size(), nullptr)))
      return false;
    FlushInstructionCache(process_.handle(), as_pointer(address), bytes.size());
    return true;
  }

  bool allocate_at(std::uint64_t address, std::size_t size) override {
    return succeeded(VirtualAllocEx(process_.handle(), as_pointer(address), size, MEM_RESERVE | MEM_COMMIT,
                                    PAGE_READWRITE) != nullptr);
  }

  bool make_executable(std::uint64_t address, std::size_t size) override {
    DWORD earlier = 0;
    return succeeded(VirtualProtectEx(process_.handle(), as_pointer(address), size, PAGE_EXECUTE_READ, &earlier));
  }

  std::unique_ptr<SharedMemory> share(std::size_t size) override {
    const auto map_view_of_section =
        find_function<LONG NTAPI(HANDLE, HANDLE, void**, ULONG_PTR, SIZE_T, LARGE_INTEGER*, SIZE_T*, int, ULONG,
                                 ULONG)>(L"ntdll.dll", "NtMapViewOfSection");
    constexpr int view_unmap = 2;  // SECTION_INHERIT: the target's children do not get the view
    const Handle section(
        CreateFileMappingW(INVALID_HANDLE_VALUE, nullptr, PAGE_READWRITE, 0, static_cast<DWORD>(size), nullptr));
    View view(MapViewOfFile(section.get(), FILE_MAP_READ, 0, 0, 0));
    void* address = nullptr;
    SIZE_T whole = 0;
    if (!succeeded(view && map_view_of_section(section.get(), process_.handle(), &address, 0, 0, nullptr, &whole,
                                               view_unmap, 0, PAGE_READWRITE) >= 0))
      return nullptr;
    return std::make_unique<SharedSection>(std::move(view), reinterpret_cast<std::uint64_t>(address));
  }

  std::string last_failure() const override { return error_text(last_error_); }

 private:
  // Keeps the error, as resuming threads would overwrite it before it is reported.
  bool succeeded(bool result) {
    if (!result) last_error_ = GetLastError();
    return result;
  }

  RemoteProcess process_;
  Suspender& suspender_;
  DWORD last_error_ = ERROR_SUCCESS;
};

}  // namespace

std::unique_ptr<TargetMemory> open_process_memory(Pid pid, Suspender& suspender) {
  return std::make_unique<ProcessMemory>(pid, suspender);
}

}  // namespace prof::platform
