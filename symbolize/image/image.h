#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/profile/module.h"

namespace llvm::object {
class ObjectFile;
}

namespace prof {

// An x86-64 executable, library or separate debug file on disk. Addresses are module addresses: see ModuleOrigin.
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
  // Whether it is loaded only at the addresses that it was linked for, so that its code can hold them as plain numbers.
  virtual bool has_fixed_addresses() const { return false; }

  virtual const llvm::object::ObjectFile& object() const = 0;
  // Added to a module address, this gives the address that the file's DWARF uses: a PE file's preferred base.
  virtual std::uint64_t dwarf_base() const = 0;
};

}  // namespace prof
