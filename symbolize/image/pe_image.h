#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "symbolize/image/image.h"

namespace llvm {
class MemoryBuffer;
}

namespace prof {

// An x86 DLL or program in file layout. Addresses are RVAs.
// The recorder opens these itself, so every read but object() is our own, and checked.
class PeImage final : public Image {
 public:
  struct Section {
    std::string_view name;
    std::uint64_t start = 0;
    std::string_view bytes;  // without the file's padding, and without the zeros that the loader adds
    bool is_code = false;

    std::uint64_t end() const { return start + bytes.size(); }
    bool contains(std::uint64_t address) const { return address >= start && address < end(); }
  };

  struct Export {
    std::string_view name;
    std::uint64_t address = 0;
  };

  // Throws Error, whose cause does not repeat the path, for a file that is of another kind, or cut short.
  explicit PeImage(const std::string& path);
  ~PeImage() override;

  Module describe() const override;
  std::string_view bytes_at(std::uint64_t address) const override;
  // Throws Error if LLVM finds the file damaged.
  const llvm::object::ObjectFile& object() const override;
  std::uint64_t dwarf_base() const override { return preferred_base_; }
  std::string_view file_bytes() const override;
  const Arch& arch() const override { return arch_; }
  bool has_fixed_addresses() const override { return arch_.is_32_bit(); }
  std::vector<std::uint64_t> code_relocations() const override;
  std::vector<std::uint64_t> late_code_relocations() const override;

  const std::vector<Section>& sections() const { return sections_; }
  const Section* section_at(std::uint64_t address) const;
  // MinGW's unwind tables in a 32-bit file. Null if it has none.
  const Section* eh_frame() const;

  // The bytes of .pdata's entries.
  std::string_view exception_table() const;

  // Whether the loader fills this address with an imported function's.
  bool is_import_slot(std::uint64_t address) const;
  bool is_dotnet_assembly() const;
  bool is_from_gnu_linker() const;

  // The exports that are code of this file. One that has only an ordinal has no name. Throws Error for a damaged table.
  std::vector<Export> exported_functions() const;

 private:
  struct Directory {
    std::uint32_t address = 0;
    std::uint32_t size = 0;
  };

  void read_headers();
  template <class Header>
  void read_optional_header(std::string_view bytes);
  bool has_only_managed_code() const;
  std::string_view directory(std::size_t index) const;
  PdbReference pdb_reference() const;
  std::string code_hash() const;
  std::string_view version_resource() const;
  bool is_from_microsoft() const;

  std::unique_ptr<llvm::MemoryBuffer> file_;
  mutable std::unique_ptr<llvm::object::ObjectFile> object_;
  Arch arch_;
  std::uint32_t timestamp_ = 0;
  unsigned linker_version_ = 0;
  std::uint32_t image_size_ = 0;
  std::uint64_t preferred_base_ = 0;
  std::vector<Directory> directories_;
  std::vector<Section> sections_;
};

// A GUID's sixteen bytes as PdbReference::guid spells them.
std::string guid_text(std::string_view bytes);

}  // namespace prof
