#pragma once

#include <elf.h>

#include <string>
#include <vector>

#include "core/profile/ids.h"
#include "core/record/memory_region.h"
#include "platform/linux/descriptor.h"

// Files in memory that stand for code whose own file cannot be had. Each is empty on failure.
namespace prof::platform {

Descriptor memory_file();

// In their 64-bit form. None unless it is an ELF file.
std::vector<Elf64_Phdr> read_segments(const Descriptor& file);

// The loaded parts of a file that is out of reach, each at its own offset. That is enough to identify and unwind it,
// and to name its exports.
Descriptor rebuild_from_memory(Pid pid, const MemoryRegion& code);

// Every 64-bit process has the same vDSO as prof.
Descriptor copy_own_vdso();
// The 32-bit one can be had only from a process that has it.
Descriptor copy_vdso(Pid pid, const MemoryRegion& region);

}  // namespace prof::platform
