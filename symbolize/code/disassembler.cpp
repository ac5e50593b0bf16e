#include "symbolize/code/disassembler.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCDisassembler/MCDisassembler.h>
#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCInstPrinter.h>
#include <llvm/MC/MCInstrAnalysis.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/MCTargetOptions.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>

#include <algorithm>

namespace prof {
namespace {

constexpr const char* triple = "x86_64-unknown-unknown";
constexpr unsigned intel_syntax = 1;

const llvm::Target& x86_target() {
  static const llvm::Target* const target = [] {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86Disassembler();
    std::string ignored;
    return llvm::TargetRegistry::lookupTarget(triple, ignored);
  }();
  return *target;
}

Instruction::Flow flow_of(const llvm::MCInstrDesc& kind, std::string_view bytes) {
  using enum Instruction::Flow;
  if (kind.isCall()) return Call;
  if (kind.isReturn()) return Return;
  if (kind.isConditionalBranch() || (bytes.size() == 2 && bytes[0] >= '\xe0' && bytes[0] <= '\xe3')) return Branch;
  if (kind.isBranch()) return Jump;
  return bytes == "\xcc" || bytes == "\x0f\x0b" || bytes == "\xf4" ? Trap : Next;
}

}  // namespace

struct Disassembler::Llvm {
  const llvm::Target& target = x86_target();
  std::unique_ptr<llvm::MCRegisterInfo> registers{target.createMCRegInfo(triple)};
  std::unique_ptr<llvm::MCAsmInfo> syntax{target.createMCAsmInfo(*registers, triple, llvm::MCTargetOptions())};
  std::unique_ptr<llvm::MCSubtargetInfo> processor{target.createMCSubtargetInfo(triple, "", "")};
  std::unique_ptr<llvm::MCInstrInfo> kinds{target.createMCInstrInfo()};
  llvm::MCContext context{llvm::Triple("x86_64-unknown-linux"), syntax.get(), registers.get(), processor.get()};
  std::unique_ptr<llvm::MCDisassembler> decoder{target.createMCDisassembler(*processor, context)};
  std::unique_ptr<llvm::MCInstrAnalysis> analysis{target.createMCInstrAnalysis(kinds.get())};
  std::unique_ptr<llvm::MCInstPrinter> printer{
      target.createMCInstPrinter(llvm::Triple(triple), intel_syntax, *syntax, *kinds, *registers)};

  // Its size, or 0. LLVM takes some prefixes, such as lock, for instructions of their own; `lead` counts those.
  std::size_t decode(std::string_view code, std::uint64_t address, llvm::MCInst& decoded, std::size_t& lead) const {
    for (lead = 0; lead < 4; ++lead) {
      std::uint64_t size = 0;
      decoded = {};
      if (decoder->getInstruction(decoded, size, llvm::arrayRefFromStringRef(code.substr(lead)), address + lead,
                                  llvm::nulls()) != llvm::MCDisassembler::Success) {
        return 0;
      }
      if (size != 1 || !kinds->getName(decoded.getOpcode()).ends_with("_PREFIX")) return lead + size;
    }
    return 0;
  }
};

Disassembler::Disassembler() : llvm_(std::make_unique<Llvm>()) {
  llvm_->printer->setPrintBranchImmAsAddress(true);
  llvm_->printer->setPrintImmHex(true);
}

Disassembler::~Disassembler() = default;

std::optional<Instruction> Disassembler::decode(std::string_view code, std::uint64_t address) const {
  llvm::MCInst decoded;
  std::size_t lead = 0;
  const std::size_t size = llvm_->decode(code, address, decoded, lead);
  if (size == 0) return std::nullopt;
  Instruction instruction{address, code.substr(0, size)};
  instruction.flow = flow_of(llvm_->kinds->get(decoded.getOpcode()), instruction.bytes);
  if (std::uint64_t target = 0; llvm_->analysis->evaluateBranch(decoded, address, size, target)) {
    instruction.target = target;
  }
  const auto is_rip = [&](const llvm::MCOperand& operand) {
    return operand.isReg() && operand.getReg() == llvm_->registers->getProgramCounter();
  };
  // A memory operand is a base, a scale, an index, a displacement and a segment.
  if (const auto* base = std::find_if(decoded.begin(), decoded.end(), is_rip); decoded.end() - base > 3) {
    instruction.data = instruction.end() + base[3].getImm();
  }
  return instruction;
}

std::vector<Instruction> Disassembler::decode_all(std::string_view code, std::uint64_t address) const {
  std::vector<Instruction> all;
  while (const std::optional<Instruction> next = decode(code, address)) {
    all.push_back(*next);
    code.remove_prefix(next->bytes.size());
    address = next->end();
  }
  return all;
}

std::string Disassembler::text(const Instruction& instruction) const {
  llvm::MCInst decoded;
  std::size_t lead = 0;
  llvm_->decode(instruction.bytes, instruction.address, decoded, lead);
  std::string text = lead > 0 && instruction.bytes.front() == '\xf0' ? "lock" : "";
  llvm::raw_string_ostream out(text);
  // On x86, LLVM counts a branch from the end of the instruction.
  llvm_->printer->printInst(&decoded, instruction.end(), "", *llvm_->processor, out);
  std::ranges::replace(text, '\t', ' ');
  return llvm::StringRef(text).trim().str();
}

}  // namespace prof
