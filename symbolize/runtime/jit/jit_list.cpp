#include "symbolize/runtime/jit/jit_list.h"

#include <algorithm>

namespace prof {

const JitFunction* JitList::find(std::uint64_t address, TimePoint time) {
  while (placed_ < functions_.size() && functions_[placed_].earliest <= time) place(placed_++);
  const auto after = newest_.upper_bound(address);
  if (after == newest_.begin() || address >= std::prev(after)->second.end) return nullptr;
  const Piece& piece = std::prev(after)->second;
  const JitFunction& function = functions_[piece.function];
  return piece.has_replaced && time < function.latest ? nullptr : &function;
}

// A function that lies only partly in the new one's range keeps the rest.
void JitList::place(std::size_t function) {
  const AddressRange range = functions_[function].range;
  auto next = newest_.lower_bound(range.start);
  if (next != newest_.begin() && std::prev(next)->second.end > range.start) --next;
  bool has_replaced = false;
  while (next != newest_.end() && next->first < range.end) {
    const auto [start, old] = *next;
    has_replaced = true;
    next = newest_.erase(next);
    if (old.end > range.end) newest_[range.end] = old;
    if (start < range.start) newest_[start] = {range.start, old.function, old.has_replaced};
  }
  newest_[range.start] = {range.end, function, has_replaced};
}

std::vector<std::vector<const JitFunction*>> JitList::histories(std::span<const std::uint64_t> addresses) const {
  constexpr std::size_t longest = 256;
  std::vector<std::vector<const JitFunction*>> found(addresses.size());
  for (const JitFunction& function : functions_) {
    auto address = std::ranges::lower_bound(addresses, function.range.start);
    for (; address != addresses.end() && *address < function.range.end; ++address) {
      std::vector<const JitFunction*>& history = found[address - addresses.begin()];
      if (history.size() == longest) {
        history.erase(history.begin(), history.begin() + longest / 2 - 1);
        history.front() = nullptr;
      }
      history.push_back(&function);
    }
  }
  return found;
}

}  // namespace prof
