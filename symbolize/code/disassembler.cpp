#include "symbolize/code/disassembler.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringSwitch.h>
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
#include <array>

#include "symbolize/code/register_effect.h"
#include "symbolize/image/image.h"

namespace prof {
namespace {

using Operation = Instruction::Operation;

constexpr unsigned intel_syntax = 1;
constexpr std::size_t most_prefixes = 4;  // one from each of x86's groups
// In an MCInst, a memory operand is five: a base, a scale, an index, a displacement and a segment.
constexpr std::ptrdiff_t index_after_base = 2;
constexpr std::ptrdiff_t displacement_after_base = 3;
constexpr std::ptrdiff_t segment_after_base = 4;

const llvm::Target& x86_target(const char* triple) {
  [[maybe_unused]] static const bool is_registered = [] {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86Disassembler();
    return true;
  }();
  std::string ignored;
  return *llvm::TargetRegistry::lookupTarget(triple, ignored);
}

// LLVM does not install the header that numbers its x86 opcodes, so they are known by their names in X86Instr*.td.
// A name gives the operand size, then the operands: r for a register, m for memory, i for an immediate, and ao or oa
// for the accumulator with an absolute address. _REV marks the other encoding of the same instruction.
Operation operation_of(llvm::StringRef opcode) {
  return llvm::StringSwitch<Operation>(opcode)
      .Case("NOOP", Operation::Nop)
      .Case("ENDBR64", Operation::EndBranch)
      .Case("PUSH64r", Operation::Push)
      .Case("POP64r", Operation::Pop)
      .Case("LEAVE64", Operation::Leave)
      .Cases("MOV64rr", "MOV64rr_REV", Operation::Move)
      .Cases("ADD64ri8", "ADD64ri32", Operation::Add)
      .Cases("SUB64ri8", "SUB64ri32", "SUB64rr", "SUB64rr_REV", Operation::Subtract)
      .Cases("AND64ri8", "AND64ri32", Operation::And)
      .Case("MOV64ri", Operation::MoveAbsolute)
      .Cases("MOV8ao64", "MOV16ao64", "MOV32ao64", "MOV64ao64", Operation::MoveAbsolute)
      .Cases("MOV8o64a", "MOV16o64a", "MOV32o64a", "MOV64o64a", Operation::MoveAbsolute)
      .Cases("JCC_1", "JCC_4", Operation::JumpIf)
      .Cases("LOOP", "LOOPE", "LOOPNE", "JECXZ", "JRCXZ", Operation::JumpOnCount)
      .Cases("CALL64r", "CALL64m", "CALL64r_NT", "CALL64m_NT", Operation::CallIndirect)
      .Cases("INT3", "TRAP", "HLT", Operation::Trap)
      .Case("RETI64", Operation::Return)
      .Default(Operation::Other);
}

// The name of the 64-bit instruction that does to addresses what this one does in 32-bit code.
llvm::StringRef as_64_bit(llvm::StringRef opcode) {
  static const llvm::StringMap<llvm::StringRef> names{
      {"ENDBR32", "ENDBR64"},     {"PUSH32r", "PUSH64r"},     {"PUSH32i", "PUSH64i32"},   {"PUSH32i8", "PUSH64i8"},
      {"PUSH32rmm", "PUSH64rmm"}, {"PUSH32rmr", "PUSH64rmr"}, {"PUSHF32", "PUSHF64"},     {"POP32r", "POP64r"},
      {"POP32rmm", "POP64rmm"},   {"POP32rmr", "POP64rmr"},   {"POPF32", "POPF64"},       {"LEAVE", "LEAVE64"},
      {"MOV32rr", "MOV64rr"},     {"MOV32rr_REV", "MOV64rr"}, {"MOV32mr", "MOV64mr"},     {"MOV32rm", "MOV64rm"},
      {"LEA32r", "LEA64r"},       {"ADD32ri8", "ADD64ri8"},   {"ADD32ri", "ADD64ri32"},   {"SUB32ri8", "SUB64ri8"},
      {"SUB32ri", "SUB64ri32"},   {"SUB32rr", "SUB64rr"},     {"SUB32rr_REV", "SUB64rr"}, {"AND32ri8", "AND64ri8"},
      {"AND32ri", "AND64ri32"},   {"CALL32r", "CALL64r"},     {"CALL32m", "CALL64m"},     {"CALL32r_NT", "CALL64r"},
      {"CALL32m_NT", "CALL64m"},  {"RETI32", "RETI64"},       {"JCXZ", "JECXZ"}};
  const auto found = names.find(opcode);
  return found == names.end() ? opcode : found->second;
}

Instruction::Flow flow_of(const llvm::MCInstrDesc& kind, Operation operation) {
  using enum Instruction::Flow;
  if (kind.isCall()) return Call;
  if (kind.isReturn()) return Return;
  // LLVM does not describe `loop` as a branch.
  if (kind.isConditionalBranch() || operation == Operation::JumpOnCount) return Branch;
  if (kind.isBranch()) return Jump;
  return operation == Operation::Trap ? Trap : Next;
}

}  // namespace

struct Disassembler::Llvm {
  const bool is_32_bit;
  const std::uint64_t image_base;
  const char* const triple = is_32_bit ? "i386-unknown-linux" : "x86_64-unknown-linux";
  const llvm::Target& target = x86_target(triple);
  std::unique_ptr<llvm::MCRegisterInfo> registers{target.createMCRegInfo(triple)};
  std::unique_ptr<llvm::MCAsmInfo> syntax{target.createMCAsmInfo(*registers, triple, llvm::MCTargetOptions())};
  std::unique_ptr<llvm::MCSubtargetInfo> processor{target.createMCSubtargetInfo(triple, "", "")};
  std::unique_ptr<llvm::MCInstrInfo> kinds{target.createMCInstrInfo()};
  llvm::MCContext context{llvm::Triple(triple), syntax.get(), registers.get(), processor.get()};
  std::unique_ptr<llvm::MCDisassembler> decoder{target.createMCDisassembler(*processor, context)};
  std::unique_ptr<llvm::MCInstrAnalysis> analysis{target.createMCInstrAnalysis(kinds.get())};
  std::unique_ptr<llvm::MCInstPrinter> printer{
      target.createMCInstPrinter(llvm::Triple(triple), intel_syntax, *syntax, *kinds, *registers)};

  const llvm::MCRegister rsp = register_named(is_32_bit ? "ESP" : "RSP");
  const llvm::MCRegister rbp = register_named(is_32_bit ? "EBP" : "RBP");

  // For each of LLVM's registers, the general register that it is, or is a part of.
  const std::vector<std::optional<Register>> general_registers = list_general_registers();

  struct Decoded {
    llvm::MCInst inst;
    std::size_t size = 0;           // with all its prefixes; 0 if the code is not valid
    bool starts_with_lock = false;  // and `inst` lacks it
  };

  llvm::MCRegister register_named(llvm::StringRef name) const {
    for (unsigned number = 1; number < registers->getNumRegs(); ++number) {
      if (name == registers->getName(number)) return number;
    }
    return {};
  }

  std::vector<std::optional<Register>> list_general_registers() const {
    constexpr std::array<llvm::StringRef, general_register_count> names{
        "RAX", "RCX", "RDX", "RBX", "RSP", "RBP", "RSI", "RDI", "R8", "R9", "R10", "R11", "R12", "R13", "R14", "R15"};
    std::vector<std::optional<Register>> all(registers->getNumRegs());
    for (std::size_t index = 0; index < names.size(); ++index) {
      for (const llvm::MCPhysReg part : registers->subregs_inclusive(register_named(names[index])))
        all[part] = static_cast<Register>(index);
    }
    return all;
  }

  std::optional<Register> general_register(const llvm::MCOperand& operand) const {
    return operand.isReg() ? general_registers[operand.getReg()] : std::nullopt;
  }

  // Nothing unless the memory operand is a base and a displacement alone.
  std::optional<RegisterEffect> memory_effect(RegisterEffect::Kind kind, const llvm::MCOperand& value,
                                              const llvm::MCOperand* memory) const {
    const std::optional<Register> base = general_register(*memory);
    if (!base || !general_register(value) || memory[index_after_base].getReg() != 0 ||
        memory[segment_after_base].getReg() != 0)
      return std::nullopt;
    return RegisterEffect{kind, general_register(value), *base,
                          static_cast<std::int32_t>(memory[displacement_after_base].getImm())};
  }

  std::optional<RegisterEffect> effect_on_frame(const llvm::MCInst& inst) const {
    using Kind = RegisterEffect::Kind;
    const llvm::StringRef opcode = opcode_of(inst);
    if (opcode == "LEAVE64") return RegisterEffect{Kind::Leave};
    if (opcode.starts_with("PUSH64") || opcode == "PUSHF64")
      return RegisterEffect{Kind::Push, opcode == "PUSH64r" ? general_register(*inst.begin()) : std::nullopt};
    if (opcode.starts_with("POP64") || opcode == "POPF64")
      return RegisterEffect{Kind::Pop, opcode == "POP64r" ? general_register(*inst.begin()) : std::nullopt};
    if (inst.size() < 2) return std::nullopt;
    const llvm::MCOperand& last = inst.getOperand(inst.getNumOperands() - 1);
    if (opcode == "MOV64mr") return memory_effect(Kind::Store, last, inst.begin());
    if (opcode == "MOV64rm") return memory_effect(Kind::Load, *inst.begin(), inst.begin() + 1);
    if (opcode == "LEA64r") return memory_effect(Kind::Copy, *inst.begin(), inst.begin() + 1);
    const Operation operation = operation_of(opcode);
    const std::optional<Register> first = general_register(*inst.begin());
    if (operation == Operation::Move && first && general_register(last))
      return RegisterEffect{Kind::Copy, first, *general_register(last)};
    if ((operation != Operation::Add && operation != Operation::Subtract) || !first || !last.isImm())
      return std::nullopt;
    return RegisterEffect{Kind::Copy, first, *first,
                          static_cast<std::int32_t>(operation == Operation::Add ? last.getImm() : -last.getImm())};
  }

  RegisterEffect overwriting_effect(const llvm::MCInst& inst) const {
    RegisterEffect effect;
    const auto add = [&](std::optional<Register> name) {
      if (name) effect.overwritten.set(static_cast<std::size_t>(*name));
    };
    const llvm::MCInstrDesc& kind = kinds->get(inst.getOpcode());
    for (unsigned index = 0; index < std::min(kind.getNumDefs(), inst.getNumOperands()); ++index)
      add(general_register(inst.getOperand(index)));
    for (const llvm::MCPhysReg name : kind.implicit_defs()) add(general_registers[name]);
    return effect;
  }

  // LLVM takes some prefixes, such as lock, for instructions of their own. This joins them to what follows.
  Decoded decode(std::string_view code, std::uint64_t address) const {
    Decoded decoded;
    std::uint64_t size = 0;
    for (std::size_t offset = 0; offset < most_prefixes; offset += size) {
      decoded.inst = {};
      if (decoder->getInstruction(decoded.inst, size, llvm::arrayRefFromStringRef(code.substr(offset)),
                                  address + offset, llvm::nulls()) != llvm::MCDisassembler::Success) {
        break;
      }
      if (!opcode_of(decoded.inst).ends_with("_PREFIX")) {
        decoded.size = offset + size;
        break;
      }
      if (offset == 0) decoded.starts_with_lock = opcode_of(decoded.inst) == "LOCK_PREFIX";
    }
    return decoded;
  }

  llvm::StringRef opcode_of(const llvm::MCInst& inst) const {
    const llvm::StringRef name = kinds->getName(inst.getOpcode());
    return is_32_bit ? as_64_bit(name) : name;
  }

  Instruction::Register register_of(const llvm::MCOperand& operand) const {
    using enum Instruction::Register;
    if (!operand.isReg()) return None;
    const llvm::MCRegister number = operand.getReg();
    return number == rsp ? Rsp : number == rbp ? Rbp : Other;
  }

  // An MCInst lists its destination first and its source last. Between them it may repeat the destination.
  void read_operands(const llvm::MCInst& inst, Instruction& instruction) const {
    switch (instruction.operation) {
      case Operation::Move:
      case Operation::Add:
      case Operation::Subtract:
      case Operation::And: {
        const llvm::MCOperand& source = inst.getOperand(inst.getNumOperands() - 1);
        instruction.destination = register_of(inst.getOperand(0));
        instruction.source = register_of(source);
        if (source.isImm()) instruction.immediate = static_cast<std::int32_t>(source.getImm());
        break;
      }
      case Operation::CallIndirect:
        instruction.source = register_of(inst.getOperand(0));
        break;
      case Operation::Return:
        instruction.immediate = static_cast<std::uint16_t>(inst.getOperand(0).getImm());
        break;
      case Operation::JumpIf:
        instruction.condition = static_cast<std::uint8_t>(inst.getOperand(1).getImm());
        break;
      default:
        break;
    }
  }

  std::optional<std::int64_t> rip_displacement(const llvm::MCInst& inst) const {
    const auto* base = std::find_if(inst.begin(), inst.end(), [&](const llvm::MCOperand& operand) {
      return operand.isReg() && operand.getReg() == registers->getProgramCounter();
    });
    if (inst.end() - base <= displacement_after_base) return std::nullopt;
    return base[displacement_after_base].getImm();
  }

  // Null if it has none of the usual five parts.
  const llvm::MCOperand* memory_operand(const llvm::MCInst& inst) const {
    const auto parts = kinds->get(inst.getOpcode()).operands();
    const auto is_memory = [](const llvm::MCOperandInfo& part) {
      return part.OperandType == llvm::MCOI::OPERAND_MEMORY;
    };
    const std::ptrdiff_t first = std::ranges::find_if(parts, is_memory) - parts.begin();
    if (first + segment_after_base >= std::ssize(inst)) return nullptr;
    const llvm::MCOperand* base = inst.begin() + first;
    const bool is_usual = base->isReg() && base[index_after_base].isReg() && base[displacement_after_base].isImm() &&
                          base[segment_after_base].isReg();
    return is_usual ? base : nullptr;
  }

  void read_32_bit_memory(const llvm::MCInst& inst, Instruction& instruction) const {
    const llvm::MCOperand* base = memory_operand(inst);
    if (!base || base[segment_after_base].getReg() != 0) return;
    const std::int64_t displacement = base[displacement_after_base].getImm();
    if (base->getReg() != 0) {
      instruction.displacement = static_cast<std::int32_t>(displacement);
    } else if (base[index_after_base].getReg() == 0) {
      instruction.data = static_cast<std::uint32_t>(displacement) - image_base;
    }
  }
};

Disassembler::Disassembler(const Image& image) : Disassembler(image.arch(), image.dwarf_base()) {}

Disassembler::Disassembler(const Arch& arch, std::uint64_t image_base)
    : llvm_(new Llvm{arch.is_32_bit(), arch.is_32_bit() ? image_base : 0}) {
  llvm_->printer->setPrintBranchImmAsAddress(true);
  llvm_->printer->setPrintImmHex(true);
}

Disassembler::~Disassembler() = default;

std::optional<Instruction> Disassembler::decode(std::string_view code, std::uint64_t address) const {
  const Llvm::Decoded decoded = llvm_->decode(code, address);
  if (decoded.size == 0) return std::nullopt;
  Instruction instruction{address, code.substr(0, decoded.size)};
  instruction.is_32_bit = llvm_->is_32_bit;
  instruction.operation = operation_of(llvm_->opcode_of(decoded.inst));
  instruction.flow = flow_of(llvm_->kinds->get(decoded.inst.getOpcode()), instruction.operation);
  llvm_->read_operands(decoded.inst, instruction);
  if (std::uint64_t target = 0; llvm_->analysis->evaluateBranch(decoded.inst, address, decoded.size, target))
    instruction.target = target;
  if (instruction.is_32_bit) {
    llvm_->read_32_bit_memory(decoded.inst, instruction);
  } else if (const std::optional<std::int64_t> displacement = llvm_->rip_displacement(decoded.inst)) {
    instruction.data = instruction.end() + *displacement;
  }
  constexpr std::int64_t lowest_address = 0x10000;  // Linux's vm.mmap_min_addr
  for (const llvm::MCOperand& operand : decoded.inst) {
    if (instruction.target || !operand.isImm()) continue;
    const std::int64_t value = instruction.is_32_bit ? static_cast<std::uint32_t>(operand.getImm()) : operand.getImm();
    if (value >= lowest_address) instruction.absolute = value - llvm_->image_base;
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

RegisterEffect Disassembler::effect_of(const Instruction& instruction) const {
  const llvm::MCInst inst = llvm_->decode(instruction.bytes, instruction.address).inst;
  const std::optional<RegisterEffect> effect = llvm_->effect_on_frame(inst);
  return effect ? *effect : llvm_->overwriting_effect(inst);
}

std::string Disassembler::text(const Instruction& instruction) const {
  const Llvm::Decoded decoded = llvm_->decode(instruction.bytes, instruction.address);
  std::string text = decoded.starts_with_lock ? "lock" : "";
  llvm::raw_string_ostream out(text);
  // On x86, LLVM counts a branch from the end of the instruction.
  llvm_->printer->printInst(&decoded.inst, instruction.end(), "", *llvm_->processor, out);
  std::ranges::replace(text, '\t', ' ');
  return llvm::StringRef(text).trim().str();
}

}  // namespace prof
