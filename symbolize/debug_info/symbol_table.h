#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "symbolize/debug_info/name_source.h"

namespace prof {

// Names without lines, each for exactly its own bytes. Ranges may nest; the innermost wins.
class SymbolTable final : public NameSource {
 public:
  struct Entry {
    static constexpr int last_rank_of_own_code = 9;  // a higher one marks a name that is known to be an alias

    std::string name;  // as in the file; demangled on lookup
    std::uint64_t start = 0;
    std::uint64_t size = 0;
    int rank = 0;  // among aliases of one address, the lowest rank wins
    bool is_label = false;
    std::string_view kind;            // a constant such as "thunk", which is shown after the name
    std::uint64_t entry = 0;          // of a function in several parts, the start of the first; otherwise it may be 0
    bool may_be_local_label = false;  // it is neither exported nor marked as a function: see drop_local_labels
  };

  explicit SymbolTable(std::vector<Entry> entries);

  bool empty() const { return entries_.empty(); }
  const Entry* find(std::uint64_t address) const;
  // The entry's function. Where the linker has folded several into one, `preferred` says which of them to name.
  FoundFunction function_of(const Entry& entry, std::string_view preferred = {}) const;

  std::vector<FoundLocation> lookup(std::uint64_t address) override;
  std::vector<std::uint64_t> function_addresses() override;

 private:
  std::vector<Entry> entries_;        // by start, one for each
  std::vector<Entry> aliases_;        // the others, by start
  std::vector<std::uint64_t> reach_;  // the furthest end of the entries up to each
};

}  // namespace prof
