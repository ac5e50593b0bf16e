#include "symbolize/debug_info/listed_names.h"

#include <algorithm>

#include "core/base/text/hex_field.h"
#include "symbolize/debug_info/demangle.h"

namespace prof {
namespace {

// A kernel has some 100,000 symbols and a recording needs a few, so names stay in the list until they are asked for.
class KernelSymbols final : public NameSource {
 public:
  explicit KernelSymbols(std::string list) : list_(std::move(list)) {
    for (std::string_view rest = list_; !rest.empty();) {
      std::string_view line = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(line.size() + 1, rest.size()));
      const std::optional<std::uint64_t> address = take_hex_field(line);
      if (address > 0 && line.size() > 2) lines_.push_back({*address, line});
    }
    if (!std::ranges::is_sorted(lines_, {}, &Line::address)) std::ranges::stable_sort(lines_, {}, &Line::address);
  }

  bool empty() const { return lines_.empty(); }

  std::vector<FoundLocation> lookup(std::uint64_t address) override {
    // The symbol after a module's last is in another module, far away, so the distance to it is no size.
    constexpr std::uint64_t longest_function = 1 << 20;
    const auto next = std::ranges::upper_bound(lines_, address, {}, &Line::address);
    if (next == lines_.begin() || next == lines_.end()) return {};
    const auto& [start, rest] = next[-1];
    const std::uint64_t size = std::min(next->address - start, longest_function);
    const bool is_code = std::string_view("tTwW").find(rest.front()) != std::string_view::npos;
    if (!is_code || address - start >= size) return {};
    return {{{.name = demangle(rest.substr(2, rest.find('\t') - 2)),
              .key = std::to_string(start),
              .start = start,
              .size = size}}};
  }

  std::vector<std::uint64_t> function_addresses() override {
    std::vector<std::uint64_t> addresses(lines_.size());
    std::ranges::transform(lines_, addresses.begin(), &Line::address);
    return addresses;
  }

 private:
  struct Line {
    std::uint64_t address = 0;
    std::string_view rest;
  };

  std::string list_;
  std::vector<Line> lines_;
};

}  // namespace

std::unique_ptr<NameSource> read_kernel_symbols(std::string list) {
  auto symbols = std::make_unique<KernelSymbols>(std::move(list));
  return symbols->empty() ? nullptr : std::move(symbols);
}

}  // namespace prof
