#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "core/base/address_range.h"
#include "core/profile/symbols.h"
#include "symbolize/code/disassembler.h"
#include "symbolize/code/function_code.h"
#include "symbolize/code/unwound_code.h"
#include "symbolize/image/image.h"

namespace prof {

// Whether it is GCC's name for unlikely code that has been moved out of a function, or prof's for MSVC's.
bool is_cold_part(const std::string& name);

// The code of all of a module's functions, and every way into it that the file shows.
class ModuleCode {
 public:
  // The image and the symbols must outlive it. A function that only `unwound` has is named as reports name it, by
  // `module_name` and its offset. Throws Error once `is_cancelled` is set.
  ModuleCode(const Image& image, const ModuleSymbols& symbols, const std::vector<UnwoundCode>& unwound = {},
             std::string_view module_name = {}, const std::atomic<bool>* is_cancelled = nullptr);

  const Image& image() const { return image_; }
  // Functions, and cold parts that have names.
  const std::vector<const Symbol*>& symbols() const { return symbols_; }
  // Of all of those and of the other parts.
  AddressRange extent() const { return extent_; }
  // The function that starts there, or that the PLT entry there is named after. Null if it is none of this module's.
  const Symbol* function_at(std::uint64_t address) const;
  // Whether some instruction branches there or takes an address there, or a function or landing pad starts there.
  bool refers_to(AddressRange range) const;
  // Whether a function whose extent includes that address has an instruction that starts before it and covers it.
  bool is_inside_instruction(std::uint64_t address) const;
  // Whether a word of data has that value, which may be chance. Relocations and dynamic symbols are among those.
  bool is_pointed_to(std::uint64_t address) const { return pointers_.contains(address); }
  // The bytes from there that only align what follows, and that nothing leads into. It assumes that no code falls
  // there.
  std::string_view padding_at(std::uint64_t address) const;

  // Where the loader rewrites four bytes of that instruction.
  std::span<const std::uint64_t> relocations_in(const Instruction& instruction) const;
  // Whether some of its bytes are rewritten after hooks have gone in.
  bool is_relocated_late(const Instruction& instruction) const;

  FunctionCode code_of(const Symbol& function) const;

 private:
  class Tracer;

  // How direct branches reach an address.
  struct Arrivals {
    bool by_call = false;
    bool by_jump = false;
    bool by_condition = false;
  };

  void add_symbols(const ModuleSymbols& symbols);
  void add_code(AddressRange range);
  void add_references(const Instruction& instruction);
  void add_references_of_unlisted_code(std::vector<AddressRange> listed);
  void add_unnamed(const std::vector<UnwoundCode>& unwound, std::string_view module_name);
  bool is_function(const UnwoundCode& code) const;
  std::vector<Instruction> sweep(AddressRange range) const;
  void find_pointers();

  const Image& image_;
  const std::atomic<bool>* is_cancelled_;
  Disassembler disassembler_{image_};
  std::vector<std::uint64_t> relocations_ = image_.code_relocations();
  std::vector<std::uint64_t> late_relocations_ = image_.late_code_relocations();
  std::uint64_t global_offset_table_ = image_.global_offset_table();
  AddressRange extent_{~std::uint64_t{0}, 0};
  std::vector<const Symbol*> symbols_;
  std::deque<Symbol> unnamed_;
  std::map<std::uint64_t, const Symbol*> functions_;
  std::map<std::uint64_t, AddressRange> split_parts_;         // by start. Each is of whichever function jumps to it
  std::multimap<std::uint64_t, AddressRange> chained_parts_;  // by their function's entry
  std::multimap<std::uint64_t, AddressRange> enclosing_;      // for each symbol that starts inside others, by its start
  std::set<std::uint64_t> end_catch_entries_;
  std::set<std::uint64_t> landing_pads_;
  std::set<std::uint64_t> starts_;  // of functions and parts
  std::map<std::uint64_t, Arrivals> branch_targets_;
  std::set<std::uint64_t> data_references_;      // by rip-relative operands
  std::set<std::uint64_t> absolute_references_;  // by other operands, which may be chance
  std::set<std::uint64_t> pointers_;             // words of data, and addends of relocations, that point into the code
  std::multimap<std::uint64_t, std::uint64_t> neighbours_;  // of each of those, in its table
};

}  // namespace prof
