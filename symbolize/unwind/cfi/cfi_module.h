#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/base/flat_map.h"
#include "core/record/address_space.h"
#include "symbolize/image/elf_image.h"
#include "symbolize/unwind/cfi/function_starts.h"
#include "symbolize/unwind/cfi/unwind_rule.h"

namespace prof {

// One ELF file's unwind tables. The file is read, not kept mapped, so that its being cut short cannot kill prof.
// One that cannot be read has no tables and no bytes, and its addresses are file offsets.
class CfiModule {
 public:
  struct Site {
    UnwindRule rule;
    std::optional<std::uint64_t> function_start;
  };

  explicit CfiModule(ModuleSource& source);
  ~CfiModule();

  const Module& description() const { return description_; }
  bool is_readable() const { return !segments_.empty(); }
  const std::optional<SearchTable>& search_table() const { return search_table_; }

  // What to take from an address in the mapping to get the module's own address.
  std::uint64_t bias(const Mapping& mapping) const;
  // Worked out once for each address.
  Site site_at(std::uint64_t address);
  // Fewer bytes, or none, where the file has no more.
  std::string read(std::uint64_t address, std::size_t size);

 private:
  struct Tables;
  struct Range {
    std::uint64_t start = 0;
    std::uint64_t end = 0;

    bool contains(std::uint64_t address) const { return address >= start && address < end; }
  };

  void read_layout(const ElfImage& image);
  Site find_site(std::uint64_t address);
  Site site_without_table(std::uint64_t address);

  Module description_;
  std::vector<ElfImage::Segment> segments_;
  std::optional<SearchTable> search_table_;
  std::vector<std::uint64_t> starts_;
  std::optional<std::uint64_t> process_entry_;
  Range lazy_stubs_;
  std::vector<Range> stubs_;
  std::unique_ptr<Tables> tables_;
  FlatMap<std::uint64_t, Site> sites_;
  std::unordered_map<std::uint64_t, std::string> pages_;  // by file offset
};

// The modules seen so far, by their sources, which must outlive this.
class CfiModules {
 public:
  CfiModule& load(ModuleSource& source) { return modules_.try_emplace(&source, source).first->second; }

 private:
  std::unordered_map<const ModuleSource*, CfiModule> modules_;
};

}  // namespace prof
