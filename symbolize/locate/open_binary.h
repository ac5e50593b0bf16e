#pragma once

#include <memory>
#include <string>

#include "core/record/symbolizer.h"
#include "symbolize/image/image.h"

// Binaries without their debug files, which is safe in any process.
namespace prof {

// Whether the file starts as an ELF file, a PE file or a PDB does.
bool looks_like_binary(const std::string& path);

// Whether it is an ELF shared library that cannot also be run, as the C library and the dynamic loader can.
bool is_elf_library(const std::string& path);

// The module in an ELF or PE file. A PDB stands for its binary: that has no identity, and the PDB's path as its own.
// Throws Error for any other file.
Module describe_binary(const std::string& path);

// The recorded module's own binary. Throws Error, with the reason, unless one with its identity is found.
std::shared_ptr<const Image> find_binary(const SymbolRequest& request);

}  // namespace prof
