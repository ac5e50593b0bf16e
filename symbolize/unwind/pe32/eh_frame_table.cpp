#include "symbolize/unwind/pe32/eh_frame_table.h"

#include <llvm/DebugInfo/DWARF/DWARFDataExtractor.h>
#include <llvm/DebugInfo/DWARF/DWARFDebugFrame.h>
#include <llvm/Support/Casting.h>

#include <array>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "symbolize/code/unwound_code.h"

namespace prof {
namespace {

namespace dw = llvm::dwarf;
using CfiInstruction = dw::CFIProgram::Instruction;

// DWARF numbers 32-bit x86's registers as the processor does, and then eip.
constexpr std::size_t return_column = 8;

// Where a register has been saved.
struct Unchanged {};
struct Lost {};
struct NearCfa {
  std::int64_t offset;
};
using Place = std::variant<Unchanged, Lost, NearCfa, SymbolicValue>;

struct Row {
  std::optional<SymbolicValue> cfa;
  std::array<Place, return_column + 1> places;
};

// GCC writes only these, for a frame that realigns the stack: a register plus an offset, and that loaded.
std::optional<SymbolicValue> value_of(const CfiInstruction& instruction) {
  if (!instruction.Expression) return std::nullopt;
  const llvm::StringRef bytes = instruction.Expression->getData();
  const llvm::DataExtractor in(bytes, true, x86_32.word_size);
  std::uint64_t offset = 0;
  const unsigned number = in.getU8(&offset) - unsigned{dw::DW_OP_breg0};
  if (number >= return_column) return std::nullopt;
  const SymbolicValue value = SymbolicValue{static_cast<Register>(number)}.plus(in.getSLEB128(&offset));
  if (offset == bytes.size()) return value;
  return in.getU8(&offset) == dw::DW_OP_deref && offset == bytes.size() ? value.loaded() : std::nullopt;
}

class RowBuilder {
 public:
  RowBuilder(const dw::CIE& common, std::uint64_t offset_in_function)
      : common_(common), code_left_(offset_in_function) {
    run(common.cfis());
    first_ = row_;
  }

  const Row& run(const dw::CFIProgram& program) {
    for (const CfiInstruction& instruction : program) {
      if (!is_past_) apply(instruction);
    }
    return row_;
  }

 private:
  void set(std::uint64_t number, const Place& place) {
    if (number < row_.places.size()) row_.places[number] = place;
  }

  void set_cfa(std::uint64_t number, std::uint64_t offset) {
    row_.cfa.reset();
    if (number < return_column)
      row_.cfa = SymbolicValue{static_cast<Register>(number), 0, {static_cast<std::uint32_t>(offset)}};
  }

  void apply(const CfiInstruction& instruction) {
    const std::uint64_t first = instruction.Ops.empty() ? 0 : instruction.Ops.front();
    const std::uint64_t last = instruction.Ops.empty() ? 0 : instruction.Ops.back();
    const std::uint64_t scaled = last * common_.getDataAlignmentFactor();
    switch (instruction.Opcode) {
      case dw::DW_CFA_advance_loc:
      case dw::DW_CFA_advance_loc1:
      case dw::DW_CFA_advance_loc2:
      case dw::DW_CFA_advance_loc4:
        is_past_ = first * common_.getCodeAlignmentFactor() > code_left_;
        code_left_ -= first * common_.getCodeAlignmentFactor();
        break;
      case dw::DW_CFA_def_cfa:
        return set_cfa(first, last);
      case dw::DW_CFA_def_cfa_sf:
        return set_cfa(first, scaled);
      case dw::DW_CFA_def_cfa_register:
        if (row_.cfa) set_cfa(first, row_.cfa->offsets[0]);
        break;
      case dw::DW_CFA_def_cfa_offset:
      case dw::DW_CFA_def_cfa_offset_sf:
        if (row_.cfa)
          set_cfa(static_cast<std::uint64_t>(row_.cfa->base),
                  instruction.Opcode == dw::DW_CFA_def_cfa_offset ? first : scaled);
        break;
      case dw::DW_CFA_def_cfa_expression:
        row_.cfa = value_of(instruction);
        break;
      case dw::DW_CFA_offset:
      case dw::DW_CFA_offset_extended:
      case dw::DW_CFA_offset_extended_sf:
        return set(first, NearCfa{static_cast<std::int64_t>(scaled)});
      case dw::DW_CFA_expression: {
        const std::optional<SymbolicValue> address = value_of(instruction);
        return set(first, address ? Place(*address) : Lost{});
      }
      case dw::DW_CFA_same_value:
        return set(first, Unchanged{});
      case dw::DW_CFA_restore:
      case dw::DW_CFA_restore_extended:
        if (first < first_.places.size()) set(first, first_.places[first]);
        break;
      case dw::DW_CFA_remember_state:
        remembered_.push_back(row_);
        break;
      case dw::DW_CFA_restore_state:
        if (remembered_.empty()) break;
        row_ = remembered_.back();
        remembered_.pop_back();
        break;
      case dw::DW_CFA_nop:
      case dw::DW_CFA_GNU_args_size:
        break;
      default:
        set(first, Lost{});
    }
  }

  const dw::CIE& common_;
  std::uint64_t code_left_;
  bool is_past_ = false;
  Row row_;
  Row first_;
  std::vector<Row> remembered_;
};

std::optional<InferredRule> rule_of(const Row& row) {
  const auto address_in = [&](const Place& place) -> std::optional<SymbolicValue> {
    if (const auto* slot = std::get_if<NearCfa>(&place); slot && row.cfa) return row.cfa->plus(slot->offset);
    const auto* address = std::get_if<SymbolicValue>(&place);
    return address ? std::optional(*address) : std::nullopt;
  };
  const std::optional<SymbolicValue> slot = address_in(row.places[return_column]);
  if (!slot) return std::nullopt;
  InferredRule rule = rule_without_saves();
  rule.return_slot = *slot;
  for (std::size_t index = 0; index < return_column; ++index) {
    if (std::holds_alternative<Unchanged>(row.places[index])) continue;
    const std::optional<SymbolicValue> address = address_in(row.places[index]);
    rule.caller_registers[index] = address ? address->loaded() : std::nullopt;
  }
  return rule;
}

}  // namespace

struct EhFrameTable::Entries {
  Entries(const PeImage& image, const PeImage::Section& section)
      : bytes(parsable_part(section.bytes)), frames(llvm::Triple::x86, true, image.dwarf_base() + section.start) {
    llvm::consumeError(frames.parse(llvm::DWARFDataExtractor(bytes, true, x86_32.word_size)));
    for (const dw::FrameEntry& frame : frames.entries()) {
      const auto* entry = llvm::dyn_cast<dw::FDE>(&frame);
      if (entry && entry->getLinkedCIE() && entry->getAddressRange() > 0)
        by_start.emplace(entry->getInitialLocation() - image.dwarf_base(), entry);
    }
  }

  std::string bytes;
  llvm::DWARFDebugFrame frames;
  std::map<std::uint64_t, const dw::FDE*> by_start;
};

EhFrameTable::EhFrameTable(const PeImage& image) {
  if (const PeImage::Section* section = image.eh_frame()) entries_ = std::make_unique<Entries>(image, *section);
}

EhFrameTable::~EhFrameTable() = default;

std::optional<ListedFrame> EhFrameTable::at(std::uint64_t address) const {
  if (!entries_) return std::nullopt;
  const auto after = entries_->by_start.upper_bound(address);
  if (after == entries_->by_start.begin()) return std::nullopt;
  const auto [start, entry] = *std::prev(after);
  if (address - start >= entry->getAddressRange()) return std::nullopt;
  return ListedFrame{start, rule_of(RowBuilder(*entry->getLinkedCIE(), address - start).run(entry->cfis()))};
}

}  // namespace prof
