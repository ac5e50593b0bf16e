#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/profile/symbols.h"

namespace prof {

// A Symbol that is not yet in a module's tables. An empty path means that the file is not known.
struct FoundFunction {
  std::string name;  // demangled
  // Functions of one module are the same function exactly when their names and their keys are equal.
  // Give what tells namesakes apart, such as a static function's file; leave it empty where the name is enough.
  std::string key;
  SourceFile file;
  std::uint32_t line = 0;
  std::uint64_t start = 0;  // as in Symbol
  std::uint64_t size = 0;
  bool is_label = false;
  std::vector<std::string> folded_with;
};

struct FoundLocation {
  FoundFunction function;
  SourceFile file;
  std::uint32_t line = 0;
};

// One kind of knowledge about a module's code, such as DWARF, a PDB or a symbol table. Addresses are module addresses.
class NameSource {
 public:
  virtual ~NameSource() = default;

  // Innermost inline frame first. Empty unless the address is really inside a function that this source knows.
  virtual std::vector<FoundLocation> lookup(std::uint64_t address) = 0;

  // One address inside each function that has code of its own: looking it up gives the function.
  virtual std::vector<std::uint64_t> function_addresses() = 0;
};

}  // namespace prof
