#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <vector>

#include "symbolize/unwind/inferred/frame_tracer.h"

namespace prof {

// Where functions probably start in code that has no unwind tables: at its symbols, and at whatever the code nearby
// calls or takes the address of, which finds the static functions of a stripped file. An aligned endbr instruction
// finds those whose address is taken far away, as in a compiler's cold section, or only in data.
class LikelyStarts {
 public:
  using ListSymbols = std::function<std::vector<std::uint64_t>()>;

  // The symbols are listed once, when they are first needed.
  LikelyStarts(ReadCode read, ListSymbols list_symbols, const Arch& arch = x86_64)
      : read_(std::move(read)), list_symbols_(std::move(list_symbols)), arch_(arch) {}

  // A few, the nearest first.
  std::vector<std::uint64_t> up_to(std::uint64_t address);

 private:
  void scan(std::uint64_t block);

  ReadCode read_;
  ListSymbols list_symbols_;
  Arch arch_;
  std::set<std::uint64_t> starts_;
  std::set<std::uint64_t> scanned_blocks_;
};

}  // namespace prof
