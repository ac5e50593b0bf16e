#include "platform/windows/sampling/system_calls.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "core/base/error.h"
#include "core/record/pe_exports.h"
#include "core/record/wow64.h"
#include "platform/windows/win32.h"

namespace prof::platform {
namespace {

constexpr std::uint64_t stub_size = 32;  // of each Nt function, which only loads a number and enters the kernel

constexpr std::string_view syscall_instruction = "\x0f\x05";
// In its place Wine has `call [absolute address]`: these bytes, and then four of the address.
constexpr std::string_view wine_call_opcode = "\xff\x14\x25";
constexpr std::size_t wine_call_size = 7;

constexpr std::array waiting_calls{"NtDelayExecution",
                                   "NtWaitForSingleObject",
                                   "NtWaitForMultipleObjects",
                                   "NtSignalAndWaitForSingleObject",
                                   "NtWaitForAlertByThreadId",
                                   "NtWaitForKeyedEvent",
                                   "NtRemoveIoCompletion",
                                   "NtRemoveIoCompletionEx",
                                   "NtWaitForWorkViaWorkerFactory",
                                   "NtUserGetMessage",
                                   "NtUserWaitMessage",
                                   "NtUserMsgWaitForMultipleObjectsEx"};

bool is_waiting_stub_of_32_bit(const RemoteProcess& process, std::uint64_t stub) {
  MEMORY_BASIC_INFORMATION region{};
  VirtualQueryEx(process.handle(), reinterpret_cast<void*>(stub), &region, sizeof region);
  RemoteMemory memory = process.memory();
  return std::ranges::any_of(waiting_calls, [&](const char* name) {
    return find_pe_export(memory, reinterpret_cast<std::uint64_t>(region.AllocationBase), name, x86_32) == stub;
  });
}

}  // namespace

SystemCalls::SystemCalls() {
  for (const char* name : waiting_calls)
    waiting_stubs_.push_back(
        function_address(std::string_view(name).starts_with("NtUser") ? L"win32u.dll" : L"ntdll.dll", name));
  std::erase(waiting_stubs_, 0);
  std::ranges::sort(waiting_stubs_);

  // The stubs are all in ntdll's first section of code.
  const HMODULE ntdll = GetModuleHandleW(L"ntdll.dll");
  MEMORY_BASIC_INFORMATION region{};
  for (const char* at = reinterpret_cast<const char*>(ntdll);
       VirtualQuery(at, &region, sizeof region) && region.AllocationBase == ntdll; at += region.RegionSize) {
    const auto range = AddressRange::sized(reinterpret_cast<std::uint64_t>(at), region.RegionSize);
    if (range.contains(function_address(L"ntdll.dll", "NtDelayExecution"))) ntdll_code_ = range;
  }
}

StopSite SystemCalls::site_of_32_bit(const RemoteProcess& process, std::uint64_t eip) {
  constexpr std::uint64_t stub_alignment = 16;
  const std::uint64_t stub = eip - system_call_stub_size;
  if (stub % stub_alignment != 0) return StopSite::UserCode;
  const std::lock_guard lock(mutex_);
  if (const auto known = sites_of_32_bit_.find(eip); known != sites_of_32_bit_.end()) return known->second;
  const auto code = process.read<std::array<char, system_call_stub_size>>(stub);
  if (!code || !is_system_call_stub({code->data(), code->size()})) return StopSite::UserCode;
  try {
    const bool waits = is_waiting_stub_of_32_bit(process, stub);
    return sites_of_32_bit_[eip] = waits ? StopSite::WaitingCall : StopSite::SystemCall;
  } catch (const Error&) {
    return StopSite::SystemCall;  // the process has ended
  }
}

StopSite SystemCalls::site_of(const RemoteProcess& process, std::uint64_t rip) {
  if (process.is_32_bit()) return site_of_32_bit(process, rip);
  // At a stub's very first byte, the thread has not begun to wait.
  const auto next_stub = std::ranges::lower_bound(waiting_stubs_, rip);
  if (next_stub != waiting_stubs_.begin() && rip - next_stub[-1] < stub_size) return StopSite::WaitingCall;

  if (!ntdll_code_.contains(rip) || !ntdll_code_.contains(rip - wine_call_size)) return StopSite::UserCode;
  const std::string_view before(reinterpret_cast<const char*>(rip - wine_call_size), wine_call_size);
  const bool follows_call = before.ends_with(syscall_instruction) || before.starts_with(wine_call_opcode);
  return follows_call ? StopSite::SystemCall : StopSite::UserCode;
}

}  // namespace prof::platform
