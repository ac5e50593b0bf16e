#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symbolize/image/image.h"

namespace llvm {
class MemoryBuffer;
}

namespace prof {

// An x86 ELF program, library or debug file. The recorder opens these itself, so every read but object() is our
// own, and checked. A file whose section headers are missing or damaged has only the sections of its exports.
class ElfImage final : public Image {
 public:
  struct Segment {
    std::uint32_t type = 0;
    bool is_code = false;
    std::uint64_t address = 0;
    std::uint64_t file_offset = 0;
    std::uint64_t file_size = 0;
  };

  struct Section {
    std::string_view name;
    std::uint64_t address = 0;
    std::uint64_t size = 0;
    std::string_view bytes;  // empty for the code of a debug file
    bool is_code = false;
  };

  // Throws Error, whose cause does not repeat the path, for a file of another kind.
  explicit ElfImage(const std::string& path);
  explicit ElfImage(std::unique_ptr<llvm::MemoryBuffer> file);
  ~ElfImage() override;

  Module describe() const override;
  std::string_view bytes_at(std::uint64_t address) const override;
  // Throws Error if LLVM finds the file damaged.
  const llvm::object::ObjectFile& object() const override;
  std::uint64_t dwarf_base() const override { return 0; }
  std::string_view file_bytes() const override;
  bool has_fixed_addresses() const override { return has_fixed_addresses_; }
  const Arch& arch() const override { return arch_; }
  std::vector<std::uint64_t> late_code_relocations() const override;
  std::uint64_t global_offset_table() const override;

  const std::vector<Segment>& segments() const { return segments_; }
  const std::vector<Section>& sections() const { return sections_; }
  const Section* section(std::string_view name) const;
  bool has_section_headers() const { return has_section_headers_; }
  std::uint64_t entry_point() const { return entry_point_; }
  // Whether a process can start here. A library's entry point means nothing.
  bool is_program() const { return is_program_; }

 private:
  std::string build_id() const;

  std::unique_ptr<llvm::MemoryBuffer> file_;
  mutable std::unique_ptr<llvm::object::ObjectFile> object_;
  std::vector<Segment> segments_;
  std::vector<Section> sections_;
  std::vector<std::string_view> notes_;
  Arch arch_;
  std::uint64_t entry_point_ = 0;
  bool is_program_ = false;
  bool has_section_headers_ = false;
  bool has_fixed_addresses_ = false;
};

}  // namespace prof
