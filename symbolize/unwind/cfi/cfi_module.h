#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/base/address_range.h"
#include "core/base/flat_map.h"
#include "core/record/address_space.h"
#include "symbolize/image/elf_image.h"
#include "symbolize/unwind/block_cache.h"
#include "symbolize/unwind/cfi/function_starts.h"
#include "symbolize/unwind/cfi/unwind_rule.h"

namespace prof {

class CfiFile;

// One ELF file's unwind tables, with those of its separate debug file. The file is read, not kept mapped: touching a
// mapping of a file that has since been cut short would kill prof with SIGBUS. One that cannot be read has no tables
// and no bytes, and its addresses are file offsets.
class CfiModule {
 public:
  struct Site {
    UnwindRule rule;
    std::optional<std::uint64_t> function_start;
    // The next byte starts a function and follows no call. So a return address there was never pushed by a call: it is
    // what a library of fibers has put at the base of a stack.
    bool precedes_entry = false;
  };

  // The source must outlive it. The paths are where else to look for its debug file.
  CfiModule(ModuleSource& source, std::vector<std::string> symbol_paths);
  ~CfiModule();

  const Module& description() const { return description_; }
  const Arch& arch() const { return description_.is_32_bit() ? x86_32 : x86_64; }
  bool is_elf() const { return file_ != nullptr; }
  bool is_readable() const { return !segments_.empty(); }
  const std::optional<SearchTable>& search_table() const { return search_table_; }

  // What to subtract from an address in the mapping to get the module's own address.
  std::uint64_t bias(const Mapping& mapping) const;
  // Worked out once for each address. The result lasts until the next call.
  const Site& site_at(std::uint64_t address) {
    const auto known = sites_.find(address);
    return known != sites_.end() ? known->second : add_site(address);
  }
  // Null if it has not been.
  const Site* known_site_at(std::uint64_t address) const {
    const auto known = sites_.find(address);
    return known != sites_.end() ? &known->second : nullptr;
  }
  // Fewer bytes, or none, where the file has no more.
  std::string read(std::uint64_t address, std::size_t size);
  std::string read_before(std::uint64_t address, std::size_t size);
  // See is_first_return_address.
  bool is_first_return(std::uint64_t address);
  // Of the functions that it names. This reads the file again.
  std::vector<std::uint64_t> symbol_addresses() const;

 private:
  CfiFile* file_with_debug_frame();
  void read_layout(const ElfImage& image);
  const Site& add_site(std::uint64_t address);
  Site find_site(std::uint64_t address);
  Site site_without_table(std::uint64_t address);

  ModuleSource& source_;
  std::vector<std::string> symbol_paths_;
  Module description_;
  std::vector<ElfImage::Segment> segments_;
  std::optional<SearchTable> search_table_;
  std::vector<std::uint64_t> starts_;
  std::optional<std::uint64_t> process_entry_;
  AddressRange lazy_stubs_;
  std::vector<AddressRange> stubs_;
  std::unique_ptr<CfiFile> file_;
  bool has_own_debug_frame_ = false;
  std::optional<std::unique_ptr<CfiFile>> debug_file_;  // once it has been sought; null if there is none
  FlatMap<std::uint64_t, Site> sites_;
  BlockCache pages_;
};

// The modules that have steppers, by their sources.
class CfiModules {
 public:
  explicit CfiModules(std::vector<std::string> symbol_paths = {}) : symbol_paths_(std::move(symbol_paths)) {}

  CfiModule& load(ModuleSource& source) { return modules_.try_emplace(&source, source, symbol_paths_).first->second; }
  // Null unless it is loaded.
  CfiModule* find(const ModuleSource* source) {
    const auto known = modules_.find(source);
    return known != modules_.end() ? &known->second : nullptr;
  }
  void unload(const ModuleSource& source) { modules_.erase(&source); }

 private:
  std::vector<std::string> symbol_paths_;
  std::unordered_map<const ModuleSource*, CfiModule> modules_;
};

}  // namespace prof
