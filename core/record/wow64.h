#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/record/remote_memory.h"

// WOW64 is the layer that runs 32-bit processes on 64-bit Windows. For a 64-bit target, prof learns about the system's
// DLLs from its own copies of them. It has no 32-bit copies, so these functions read the target's instead.
namespace prof {

// WOW64 redirects most of a 32-bit process's System32 paths to SysWOW64. Given a path as that process knows it, this
// returns the one by which a 64-bit process opens the same file.
std::string unredirected_path(const std::string& path, std::string_view windows_folder);

// The 32-bit ntdll makes each system call with `mov eax, NUMBER; mov edx, GATE; call edx`. While a thread is in the
// kernel, or in WOW64's own 64-bit code, its 32-bit instruction pointer is just after those three instructions.
inline constexpr std::size_t system_call_stub_size = 12;
bool is_system_call_stub(std::string_view code);

// Finds the head of the LIST_ENTRY list to which a 32-bit function adds, such as the loader's list of callbacks. The
// head is not exported, but the function's code contains its address. It is recognised as the only address there whose
// two links both lead back to it. Throws Error if the code cannot be read.
std::optional<std::uint64_t> find_list_used_by(RemoteMemory& memory, std::uint64_t function);

}  // namespace prof
