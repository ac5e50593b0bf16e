#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/base/address_range.h"
#include "core/profile/symbols.h"
#include "symbolize/code/disassembler.h"
#include "symbolize/image/image.h"

namespace prof {

// The instructions that can be reached from one function's entry, or from the end of one of its catch blocks. Whatever
// else lies within its extent may be data, as in hand-written assembly.
struct FunctionCode {
  std::vector<AddressRange> parts;           // its own extent, and then its cold parts'
  std::vector<Instruction> instructions;     // in the order of the parts, and by address within each
  std::set<std::uint64_t> indirect_targets;  // where its indirect jumps may lead within it

  bool contains(std::uint64_t address) const;
};

// Whether it is GCC's name for unlikely code that has been moved out of a function, or prof's for MSVC's.
bool is_cold_part(const std::string& name);

// The code of all of a module's functions, and every way into it that the file shows.
class ModuleCode {
 public:
  // Both must outlive it.
  ModuleCode(const Image& image, const ModuleSymbols& symbols);

  const std::vector<const Symbol*>& symbols() const { return symbols_; }
  // The function that starts there, or that the PLT entry there is named after. Null if it is none of this module's.
  const Symbol* function_at(std::uint64_t address) const;
  // Whether some instruction branches there, or takes an address there.
  bool refers_to(AddressRange range) const;

  FunctionCode code_of(const Symbol& function) const;

 private:
  class Tracer;

  std::vector<Instruction> sweep(const Symbol& symbol) const;
  void find_pointers();

  const Image& image_;
  Disassembler disassembler_;
  std::vector<const Symbol*> symbols_;
  std::map<std::uint64_t, const Symbol*> functions_;
  std::multimap<std::string_view, const Symbol*> cold_parts_;  // by their function's name
  std::set<std::uint64_t> end_catch_entries_;
  std::set<std::uint64_t> branch_targets_;
  std::set<std::uint64_t> data_references_;  // by rip-relative operands
  std::set<std::uint64_t> pointers_;         // words of data, and addends of relocations, that point into the code
  std::multimap<std::uint64_t, std::uint64_t> neighbours_;  // of each of those, in its table
};

}  // namespace prof
