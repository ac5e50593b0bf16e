#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/profile/arch.h"
#include "core/profile/module.h"

namespace llvm::object {
class ObjectFile;
}

namespace prof {

// An x86 executable, library or separate debug file on disk. Addresses are module addresses: see ModuleOrigin.
class Image {
 public:
  virtual ~Image() = default;

  // The file's origin; the path is left empty.
  virtual Module describe() const = 0;

  // The file's bytes from an address to the end of its section or segment; empty where the file has none.
  virtual std::string_view bytes_at(std::uint64_t address) const = 0;
  virtual std::string_view file_bytes() const = 0;
  // The contents of each section that is loaded and is not code, tables of relocations included.
  virtual std::vector<std::string_view> data_sections() const;
  virtual const Arch& arch() const { return x86_64; }
  // Whether its code can hold addresses as plain numbers: it is loaded only where it was linked for, or is rebased.
  virtual bool has_fixed_addresses() const { return false; }
  // The addresses, in ascending order, of the 4-byte words in a 32-bit file's code that are rebased when it is mapped.
  virtual std::vector<std::uint64_t> code_relocations() const { return {}; }
  // Likewise for those that the loader rewrites only after it has announced the module, when hooks may be in place.
  virtual std::vector<std::uint64_t> late_code_relocations() const { return {}; }
  // The address from which 32-bit position-independent code finds its data. 0 if it has none.
  virtual std::uint64_t global_offset_table() const { return 0; }

  virtual const llvm::object::ObjectFile& object() const = 0;
  // Added to a module address, this gives the address that the file's DWARF uses: a PE file's preferred base.
  virtual std::uint64_t dwarf_base() const = 0;
};

// For a file whose processor is not x86.
[[noreturn]] void refuse_processor(std::string_view name);

}  // namespace prof
