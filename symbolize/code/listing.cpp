#include "symbolize/code/listing.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/text/function_name.h"
#include "core/query/library_code.h"
#include "core/record/naming.h"
#include "symbolize/code/disassembler.h"
#include "symbolize/locate/open_binary.h"

namespace prof {
namespace {

using Flow = Instruction::Flow;

// The start of a function without a symbol comes from the unwind tables, and can be that of other code far before it.
// A sample further on than this is not reached by decoding all that lies between.
constexpr std::uint64_t longest_function = 1 << 20;

bool contains(const std::vector<Instruction>& code, std::uint64_t address) {
  return std::ranges::any_of(code, [&](const Instruction& instruction) {
    return address >= instruction.address && address < instruction.end();
  });
}

bool can_fall_through(const Instruction& instruction) {
  return instruction.flow != Flow::Return && instruction.flow != Flow::Jump && instruction.flow != Flow::Trap;
}

// First the function's symbol, whole. Then, for each sample outside that, the code up to the first return, jump or trap
// after the sample: from the sample itself if it is in another part of a named function, such as its cold part, and
// from the function's start if it has no symbol to give its size.
std::vector<Instruction> disassemble(const Disassembler& disassembler, const Image& binary, const Function& function,
                                     const std::map<std::uint64_t, FunctionLines::Line>& samples) {
  const std::uint64_t size = function.symbol ? function.symbol->size : 0;
  std::vector<Instruction> code =
      disassembler.decode_all(binary.bytes_at(function.start).substr(0, size), function.start);
  std::uint64_t next = code.empty() ? function.start : code.back().end();
  for (const auto& [sample, cost] : samples) {
    if (contains(code, sample)) continue;
    const bool follows_on = size == 0 && sample >= next && sample - next <= longest_function;
    // An address with no samples of its own is a caller's. It is one byte before the return address, inside the call,
    // and decoding must start where an instruction does.
    if (!follows_on) next = cost.self.samples == 0 ? sample + 1 : sample;
    while (const std::optional<Instruction> instruction = disassembler.decode(binary.bytes_at(next), next)) {
      code.push_back(*instruction);
      next = instruction->end();
      if (next > sample && !can_fall_through(*instruction)) break;
    }
  }
  return code;
}

// Those of the instructions and of what they refer to, ascending.
std::vector<std::uint64_t> addresses_to_name(const std::vector<Instruction>& code) {
  std::vector<std::uint64_t> addresses;
  for (const Instruction& instruction : code) {
    addresses.push_back(instruction.address);
    if (instruction.target) addresses.push_back(*instruction.target);
    if (instruction.data) addresses.push_back(*instruction.data);
  }
  std::ranges::sort(addresses);
  addresses.erase(std::unique(addresses.begin(), addresses.end()), addresses.end());
  return addresses;
}

// Where a call or jump goes. For one through the GOT or the import table, that is the slot, which has the import's
// name.
std::optional<std::uint64_t> destination_of(const Instruction& instruction) {
  if (instruction.target) return instruction.target;
  return instruction.flow == Flow::Call || instruction.flow == Flow::Jump ? instruction.data : std::nullopt;
}

// Empty if the destination has no name, and for a jump within the function.
std::string target_name(const ModuleSymbols& names, const Instruction& instruction, const Function& function,
                        bool full_names) {
  const std::optional<std::uint64_t> target = destination_of(instruction);
  const auto found = target ? names.locations.find(*target) : names.locations.end();
  if (found == names.locations.end()) return {};
  const Symbol& symbol = names.symbols[found->second.back().symbol];
  if (symbol.name == function.name && instruction.flow != Flow::Call) return {};
  const std::string name = full_names ? symbol.name : short_name(symbol.name);
  return *target > symbol.start && symbol.size > 0 && !symbol.is_label
             ? fmt::format("{}+{:#x}", name, *target - symbol.start)
             : name;
}

// The innermost of an instruction's locations that the filter does not charge to an outer one.
const Location& shown_location(const std::vector<Location>& chain, const ModuleSymbols& names, const Filter& filter) {
  if (!filter.keeps_inlined) return chain.back();
  return *std::find_if(chain.begin(), chain.end() - 1, [&](const Location& location) {
    return filter.keeps_library_code || !location.file || !is_library_source(names.files[*location.file].path);
  });
}

}  // namespace

std::vector<Listing> make_listings(const Selection& selection, const FunctionLines& lines, Symbolizer& symbolizer,
                                   const ListingOptions& options) {
  const Table<ModuleId, SymbolRequest> requests = symbol_requests(selection.profile(), {options.symbol_paths});
  std::vector<Listing> listings;
  for (const auto& [id, samples] : lines.instructions) {
    const Function& function = selection.functions()[id];
    SymbolRequest request = requests[*function.module];
    const std::shared_ptr<const Image> binary = find_binary(request);
    const Disassembler disassembler(*binary);
    const std::vector<Instruction> code = disassemble(disassembler, *binary, function, samples);

    request.function_list_limit = 0;
    request.addresses = addresses_to_name(code);
    const ModuleSymbols names = symbolizer.resolve(request).value_or(ModuleSymbols{});

    Listing& listing = listings.emplace_back(Listing{id});
    for (const Instruction& instruction : code) {
      Listing::Instruction& row = listing.instructions.emplace_back(
          Listing::Instruction{instruction.address, instruction.bytes.size(), disassembler.text(instruction),
                               target_name(names, instruction, function, options.full_names)});
      const auto found = names.locations.find(instruction.address);
      if (found == names.locations.end()) continue;
      const Location& location = shown_location(found->second, names, selection.filter());
      if (!location.file) continue;
      row.file = names.files[*location.file];
      row.line = location.line;
    }
  }
  return listings;
}

}  // namespace prof
