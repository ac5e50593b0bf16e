#include "platform/windows/probes/process_memory.h"

#include <fmt/core.h>

#include "core/base/error.h"
#include "platform/windows/processes/thread_registers.h"

namespace prof::platform {
namespace {

void* as_pointer(std::uint64_t address) { return reinterpret_cast<void*>(address); }

class Thread final : public TargetThread {
 public:
  static constexpr DWORD access =
      THREAD_SUSPEND_RESUME | THREAD_GET_CONTEXT | THREAD_QUERY_INFORMATION | THREAD_SET_INFORMATION;

  Thread(const RemoteProcess& process, Handle handle, Suspender& suspender)
      : process_(process), handle_(std::move(handle)), id_(GetThreadId(handle_.get())), suspender_(suspender) {}

  Tid id() const override { return static_cast<Tid>(id_); }

  bool stop() override {
    suspend_handle_ = suspender_.open(handle_.get(), id_);
    std::optional<Suspender::Suspension> suspension = suspender_.suspend(suspend_handle_);
    if (!suspension) return false;
    suspension_.emplace(std::move(*suspension));
    if (const std::optional<Registers> registers = read_registers(process_, handle_.get())) {
      rip_ = (*registers)[Register::Rip];
      rsp_ = (*registers)[Register::Rsp];
    }
    return true;
  }

  std::optional<std::uint64_t> instruction_pointer() override { return rip_; }
  std::uint64_t stack_pointer() override { return rsp_; }

 private:
  const RemoteProcess& process_;
  Handle handle_;
  DWORD id_;
  Suspender& suspender_;
  SuspendHandle suspend_handle_;
  std::optional<Suspender::Suspension> suspension_;  // after the handles, which it needs as it is destroyed
  std::optional<std::uint64_t> rip_;
  std::uint64_t rsp_ = 0;
};

class SharedSection final : public SharedMemory {
 public:
  SharedSection(ProcessMemory& target, std::size_t size) : section_(size), address_(target.map(section_)) {}

  std::uint64_t address_in_target() const override { return address_; }
  char* data() override { return section_.data(); }

 private:
  Section section_;
  std::uint64_t address_;
};

class AllocatedCode final : public CodeMemory {
 public:
  AllocatedCode(Pid pid, std::uint64_t address)
      : process_(OpenProcess(PROCESS_VM_OPERATION | PROCESS_VM_WRITE | PROCESS_QUERY_INFORMATION, FALSE, number(pid))),
        address_(as_pointer(address)) {}

  bool fill(std::string_view bytes) override {
    DWORD earlier = 0;
    return VirtualProtectEx(process_.get(), address_, bytes.size(), PAGE_READWRITE, &earlier) &&
           WriteProcessMemory(process_.get(), address_, bytes.data(), bytes.size(), nullptr) &&
           VirtualProtectEx(process_.get(), address_, bytes.size(), PAGE_EXECUTE_READ, &earlier) &&
           FlushInstructionCache(process_.get(), address_, bytes.size());
  }

 private:
  Handle process_;
  void* address_;
};

// The first bit of each of these policies turns it on.
bool has_policy(HANDLE process, PROCESS_MITIGATION_POLICY policy) {
  DWORD flags = 0;
  return !is_wine() && GetProcessMitigationPolicy(process, policy, &flags, sizeof flags) && (flags & 1) != 0;
}

Error memory_error(const std::string& cause) {
  return Error(cause, "it may be out of memory, or security software may protect it");
}

}  // namespace

Section::Section(std::size_t size)
    : handle_(CreateFileMappingW(INVALID_HANDLE_VALUE, nullptr, PAGE_READWRITE, 0, static_cast<DWORD>(size), nullptr)),
      view_(handle_ ? static_cast<char*>(MapViewOfFile(handle_.get(), FILE_MAP_WRITE, 0, 0, 0)) : nullptr) {
  if (!view_) throw Error("cannot make shared memory: " + error_text(GetLastError()), "close other programs");
}

bool ProcessMemory::is_process_running(Pid pid) {
  const Handle process(OpenProcess(SYNCHRONIZE, FALSE, number(pid)));
  return process ? !process.is_signalled() : GetLastError() == ERROR_ACCESS_DENIED;
}

std::optional<std::uint64_t> ProcessMemory::birth_of(Pid other) const {
  if (!is_process_running(other)) return std::nullopt;
  return process_birth(Handle(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, number(other))).get());
}

bool ProcessMemory::has_shadow_stack() const {
  constexpr auto user_shadow_stack_policy = static_cast<PROCESS_MITIGATION_POLICY>(15);  // MinGW's headers lack it
  return has_policy(process_.handle(), user_shadow_stack_policy);
}

void ProcessMemory::check_allows_code() const {
  if (!has_policy(process_.handle(), ProcessDynamicCodePolicy)) return;
  throw Error(fmt::format("process {} forbids dynamic code (Arbitrary Code Guard)", number(process_.pid())),
              "turn that off for it under Exploit protection in Windows Security, or load the DLL in another host");
}

std::vector<std::unique_ptr<TargetThread>> ProcessMemory::threads() {
  std::vector<std::unique_ptr<TargetThread>> all;
  if (!suspender_) return all;
  for (Handle& handle : process_.open_threads(Thread::access))
    all.push_back(std::make_unique<Thread>(process_, std::move(handle), *suspender_));
  return all;
}

std::optional<std::string> ProcessMemory::read(std::uint64_t address, std::size_t size) {
  std::string bytes(size, '\0');
  if (!succeeded(process_.read(address, bytes.data(), size))) return std::nullopt;
  return bytes;
}

bool ProcessMemory::write(std::uint64_t address, std::string_view bytes) {
  if (!succeeded(WriteProcessMemory(process_.handle(), as_pointer(address), bytes.data(), bytes.size(), nullptr)))
    return false;
  FlushInstructionCache(process_.handle(), as_pointer(address), bytes.size());
  return true;
}

// Wine's server attaches to the process for each write, which takes as long as writing this much.
std::size_t ProcessMemory::longest_rewritten_gap() const { return is_wine() ? 1024 : 0; }

std::unique_ptr<CodeMemory> ProcessMemory::allocate_at(std::uint64_t address, std::size_t size) {
  check_allows_code();
  if (process_.is_32_bit() && address + size > end_of_32_bit_addresses) return nullptr;
  if (!succeeded(VirtualAllocEx(process_.handle(), as_pointer(address), size, MEM_RESERVE | MEM_COMMIT,
                                PAGE_READWRITE) != nullptr)) {
    // After these, no other address would do better.
    if (last_error_ == ERROR_ACCESS_DENIED || last_error_ == ERROR_COMMITMENT_LIMIT)
      throw memory_error("cannot allocate memory in the target: " + last_failure());
    return nullptr;
  }
  return std::make_unique<AllocatedCode>(process_.pid(), address);
}

std::uint64_t ProcessMemory::allocate_data(std::size_t size) {
  void* address = VirtualAllocEx(process_.handle(), nullptr, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
  if (!address) throw memory_error("cannot allocate memory in the target: " + error_text(GetLastError()));
  if (process_.is_32_bit() && reinterpret_cast<std::uint64_t>(address) >= end_of_32_bit_addresses)
    throw memory_error("the target has no free memory that its 32-bit code can reach");
  return reinterpret_cast<std::uint64_t>(address);
}

std::uint64_t ProcessMemory::map(const Section& section) {
  check_allows_code();
  static const auto map_view_of_section =
      find_function<LONG NTAPI(HANDLE, HANDLE, void**, ULONG_PTR, SIZE_T, LARGE_INTEGER*, SIZE_T*, int, ULONG, ULONG)>(
          L"ntdll.dll", "NtMapViewOfSection");
  constexpr int view_unmap = 2;  // SECTION_INHERIT: the target's children do not get the view
  void* address = nullptr;
  SIZE_T whole = 0;
  const ULONG_PTR address_mask = process_.is_32_bit() ? 0x7fff'ffff : 0;  // its ZeroBits
  const LONG status = map_view_of_section(section.handle(), process_.handle(), &address, address_mask, 0, nullptr,
                                          &whole, view_unmap, 0, PAGE_READWRITE);
  if (status < 0)
    throw memory_error(fmt::format("cannot map counters in the target: status {:#x}", static_cast<ULONG>(status)));
  return reinterpret_cast<std::uint64_t>(address);
}

std::unique_ptr<SharedMemory> ProcessMemory::share(std::size_t size) {
  return std::make_unique<SharedSection>(*this, size);
}

// Keeps the error, as resuming threads would overwrite it before it is reported.
bool ProcessMemory::succeeded(bool result) {
  if (!result) last_error_ = GetLastError();
  return result;
}

}  // namespace prof::platform
