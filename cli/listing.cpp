#include "cli/listing.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/child_symbolizer.h"
#include "core/base/text/function_name.h"
#include "core/record/naming.h"
#include "symbolize/code/disassembler.h"
#include "symbolize/locate/open_binary.h"

namespace prof::cli {
namespace {

// The function's first part whole, and then whatever else has samples: its other parts or, if it has no name, the
// code from its start to the first way out after its last sample.
std::vector<Instruction> disassemble(const Disassembler& disassembler, const Image& binary, const Function& function,
                                     const std::map<std::uint64_t, FunctionLines::Line>& samples) {
  constexpr std::uint64_t longest = 1 << 20;
  const std::uint64_t size = function.symbol ? function.symbol->size : 0;
  std::vector<Instruction> code =
      disassembler.decode_all(binary.bytes_at(function.start).substr(0, size), function.start);
  std::uint64_t at = code.empty() ? function.start : code.back().end();
  for (const auto& entry : samples) {
    const std::uint64_t sample = entry.first;
    if (std::ranges::any_of(code,
                            [&](const Instruction& known) { return sample >= known.address && sample < known.end(); }))
      continue;
    if (sample < at || sample - at > longest || size > 0) at = sample + (entry.second.self.samples == 0 ? 1 : 0);
    while (const std::optional<Instruction> next = disassembler.decode(binary.bytes_at(at), at)) {
      code.push_back(*next);
      at = next->end();
      const bool leaves = next->flow == Instruction::Flow::Return || next->flow == Instruction::Flow::Jump ||
                          next->flow == Instruction::Flow::Trap;
      if (at > sample && leaves) break;
    }
  }
  return code;
}

std::string target_name(const ModuleSymbols& names, const Instruction& instruction, const Function& function,
                        bool full_names) {
  const bool goes_through_slot =
      instruction.flow == Instruction::Flow::Call || instruction.flow == Instruction::Flow::Jump;
  const std::optional<std::uint64_t> target = instruction.target  ? instruction.target
                                              : goes_through_slot ? instruction.data
                                                                  : std::nullopt;
  const auto found = target ? names.locations.find(*target) : names.locations.end();
  if (found == names.locations.end()) return {};
  const Symbol& symbol = names.symbols[found->second.back().symbol];
  if (symbol.name == function.name && instruction.flow != Instruction::Flow::Call) return {};
  const std::string name = full_names ? symbol.name : short_name(symbol.name);
  return *target > symbol.start && symbol.size > 0 && !symbol.is_label
             ? fmt::format("{}+{:#x}", name, *target - symbol.start)
             : name;
}

}  // namespace

std::vector<Listing> make_listings(const Selection& selection, const FunctionLines& lines,
                                   const std::vector<std::string>& symbol_paths, bool full_names) {
  const Disassembler disassembler;
  const Table<ModuleId, SymbolRequest> requests = symbol_requests(selection.profile(), {symbol_paths});
  std::vector<Listing> listings;
  for (const auto& [id, samples] : lines.instructions) {
    const Function& function = selection.functions()[id];
    SymbolRequest request = requests[*function.module];
    const std::shared_ptr<const Image> binary = find_binary(request);
    const std::vector<Instruction> code = disassemble(disassembler, *binary, function, samples);

    request.function_list_limit = 0;
    request.addresses.clear();
    for (const Instruction& instruction : code) {
      for (const auto address : {std::optional(instruction.address), instruction.target, instruction.data}) {
        if (address) request.addresses.push_back(*address);
      }
    }
    std::ranges::sort(request.addresses);
    request.addresses.erase(std::unique(request.addresses.begin(), request.addresses.end()), request.addresses.end());
    const ModuleSymbols names = ChildSymbolizer().resolve(request).value_or(ModuleSymbols{});

    Listing& listing = listings.emplace_back(Listing{id});
    for (const Instruction& instruction : code) {
      Listing::Instruction& row = listing.instructions.emplace_back(
          Listing::Instruction{instruction.address, instruction.bytes.size(), disassembler.text(instruction),
                               target_name(names, instruction, function, full_names)});
      const auto found = names.locations.find(instruction.address);
      if (found == names.locations.end() || !found->second.front().file) continue;
      row.file = names.files[*found->second.front().file];
      row.line = found->second.front().line;
    }
  }
  return listings;
}

}  // namespace prof::cli
