#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "symbolize/debug_info/name_source.h"

namespace prof {

// Names without lines, each for exactly its own bytes. Ranges may nest; the innermost wins.
class SymbolTable final : public NameSource {
 public:
  struct Entry {
    std::string name;  // as in the file; demangled on lookup
    std::uint64_t start = 0;
    std::uint64_t size = 0;
    int rank = 0;  // among aliases of one address, the lowest rank wins
    bool is_label = false;
  };

  explicit SymbolTable(std::vector<Entry> entries);

  bool empty() const { return entries_.empty(); }
  const Entry* find(std::uint64_t address) const;

  std::vector<FoundLocation> lookup(std::uint64_t address) override;
  std::vector<std::uint64_t> function_addresses() override;

 private:
  std::vector<Entry> entries_;        // by start, one for each
  std::vector<std::uint64_t> reach_;  // the furthest end of the entries up to each
};

}  // namespace prof
