#include "platform/windows/probes/ntdll.h"

#include "core/profile/arch.h"
#include "core/record/pe_exports.h"
#include "core/record/wow64.h"

namespace prof::platform {
namespace {

constexpr const char* register_callback = "LdrRegisterDllNotification";

// What that function's cookie points to, in Windows since Vista and in Wine.
struct OwnCallback {
  std::uint64_t next;
  std::uint64_t previous;
  std::uint64_t function;
};

void NTAPI ignore_notification(ULONG /*reason*/, const void* /*data*/, void* /*context*/) {}

// The head has no name, but a callback of prof's own leads to it.
std::uint64_t find_own_callback_list(std::uint64_t base) {
  const auto add = find_function<LONG NTAPI(ULONG, decltype(&ignore_notification), void*, OwnCallback**)>(
      L"ntdll.dll", register_callback);
  const auto remove = find_function<LONG NTAPI(OwnCallback*)>(L"ntdll.dll", "LdrUnregisterDllNotification");
  OwnCallback* own = nullptr;
  if (!add || !remove || add(0, ignore_notification, nullptr, &own) < 0) throw unknown_loader();
  const OwnCallback last = *own;
  remove(own);

  MEMORY_BASIC_INFORMATION region{};
  VirtualQuery(reinterpret_cast<void*>(last.next), &region, sizeof region);
  if (last.function != reinterpret_cast<std::uint64_t>(&ignore_notification) ||
      reinterpret_cast<std::uint64_t>(region.AllocationBase) != base)
    throw unknown_loader();
  return last.next;
}

// Each starts with `mov r10, rcx; mov eax, NUMBER`.
Ntdll::SystemCall own_system_call(const char* name) {
  constexpr std::size_t size = 8;
  const std::uint64_t address = function_address(L"ntdll.dll", name);
  const std::string bytes(reinterpret_cast<const char*>(address), size);
  return {address, bytes.starts_with("\x4c\x8b\xd1\xb8") ? bytes : ""};
}

// Until the process has begun, its loader has no list of modules.
std::uint64_t find_ntdll_base(const RemoteProcess& process, RemoteMemory& memory) {
  MEMORY_BASIC_INFORMATION region{};
  for (std::uint64_t at = 0; at < end_of_32_bit_addresses &&
                             VirtualQueryEx(process.handle(), reinterpret_cast<void*>(at), &region, sizeof region);
       at += region.RegionSize) {
    const bool starts_image = region.Type == MEM_IMAGE && region.AllocationBase == region.BaseAddress;
    if (starts_image && find_pe_export(memory, at, register_callback, x86_32)) return at;
  }
  throw unknown_loader();
}

}  // namespace

Ntdll own_ntdll() {
  const auto base = reinterpret_cast<std::uint64_t>(GetModuleHandleW(L"ntdll.dll"));
  return {.base = base,
          .delay = function_address(L"ntdll.dll", "NtDelayExecution"),
          .register_callback = function_address(L"ntdll.dll", register_callback),
          .callback_list = find_own_callback_list(base),
          .create_process = own_system_call("NtCreateUserProcess"),
          .resume_thread = own_system_call("NtResumeThread")};
}

Ntdll ntdll_of_32_bit(const RemoteProcess& process) {
  RemoteMemory memory = process.memory();
  const std::uint64_t base = find_ntdll_base(process, memory);
  const auto address_of = [&](const char* name) { return find_pe_export(memory, base, name, x86_32).value_or(0); };
  const auto system_call = [&](const char* name) {
    constexpr std::size_t move_size = 5;
    const std::string stub = memory.bytes(address_of(name), system_call_stub_size);
    return Ntdll::SystemCall{address_of(name), is_system_call_stub(stub) ? stub.substr(0, move_size) : ""};
  };
  const std::optional<std::uint64_t> list = find_list_used_by(memory, address_of(register_callback));
  if (!list || address_of("NtDelayExecution") == 0) throw unknown_loader();
  return {.is_32_bit = true,
          .base = base,
          .delay = address_of("NtDelayExecution"),
          .register_callback = address_of(register_callback),
          .callback_list = *list,
          .create_process = system_call("NtCreateUserProcess"),
          .resume_thread = system_call("NtResumeThread")};
}

}  // namespace prof::platform
