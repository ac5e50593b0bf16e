#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/record/remote_memory.h"

// What prof must work out about a 32-bit process on 64-bit Windows. For a 64-bit one it consults its own copies of the
// system's DLLs instead.
namespace prof {

// The path by which a 64-bit process opens the file that a 32-bit one knows by this path. For the latter, most of
// System32 stands for SysWOW64.
std::string unredirected_path(const std::string& path, std::string_view windows_folder);

// Every system call is made by `mov eax, NUMBER; mov edx, GATE; call edx`. A thread that is in the kernel, or in
// WOW64's own 64-bit code, has the end of that for its 32-bit instruction pointer.
inline constexpr std::size_t system_call_stub_size = 12;
bool is_system_call_stub(std::string_view code);

// These two throw Error if they cannot read the memory.
// Of the 32-bit image at that base. Nothing if it exports no such name.
std::optional<std::uint64_t> find_export_of_32_bit(RemoteMemory& memory, std::uint64_t base, std::string_view name);

// The head of the list to which the function at that address adds. It has no name, but the code holds its address: the
// only one there of two links that each lead back to it.
std::optional<std::uint64_t> find_list_used_by(RemoteMemory& memory, std::uint64_t function);

}  // namespace prof
