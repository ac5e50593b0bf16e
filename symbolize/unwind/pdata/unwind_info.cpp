#include "symbolize/unwind/pdata/unwind_info.h"

#include <llvm/Support/Win64EH.h>

#include <string>

#include "core/base/byte_reader.h"

namespace prof {
namespace {

namespace eh = llvm::Win64EH;
using Kind = PrologStep::Kind;

// The first two bytes of an unwind code. Some operations have an operand after them.
struct Code {
  std::uint8_t offset;
  std::uint8_t packed;

  unsigned operation() const { return packed & 0xfU; }
  std::uint32_t argument() const { return packed >> 4U; }
};

// The first epilog code has the size, and says whether an epilog ends the function. A later one of 0 is padding.
void read_epilog(Code code, UnwindInfo& info) {
  if (info.epilog_size == 0) {
    info.epilog_size = code.offset;
    if (code.argument() & 1U) info.epilogs.push_back(code.offset);
  } else if (const std::uint32_t distance = code.argument() << 8U | code.offset) {
    info.epilogs.push_back(distance);
  }
}

std::optional<PrologStep> read_step(Code code, ByteReader& operands) {
  const auto step = [&](Kind kind, std::uint32_t bytes = 0) {
    return PrologStep{kind, code.offset, static_cast<Register>(code.argument()), bytes};
  };
  const auto short_operand = [&] { return operands.fixed<std::uint16_t>() * 8U; };
  const auto long_operand = [&] { return operands.fixed<std::uint32_t>(); };
  switch (code.operation()) {
    case eh::UOP_PushNonVol:
      return step(Kind::Push);
    case eh::UOP_AllocLarge:
      return step(Kind::Allocate, code.argument() == 0 ? short_operand() : long_operand());
    case eh::UOP_AllocSmall:
      return step(Kind::Allocate, code.argument() * 8 + 8);
    case eh::UOP_SetFPReg:
      return step(Kind::SetFrame);
    case eh::UOP_SaveNonVol:
      return step(Kind::Save, short_operand());
    case eh::UOP_SaveNonVolBig:
      return step(Kind::Save, long_operand());
    case eh::UOP_PushMachFrame:
      return step(Kind::MachineFrame, code.argument() * 8);
    case eh::UOP_Epilog:  // in version 1, this and UOP_SpareCode saved half an XMM register
    case eh::UOP_SaveXMM128:
      short_operand();
      return std::nullopt;
    case eh::UOP_SpareCode:
    case eh::UOP_SaveXMM128Big:
      long_operand();
      return std::nullopt;
    default:
      throw Error("unwind code " + std::to_string(code.operation()) + " is not known");
  }
}

}  // namespace

UnwindInfo parse_unwind_info(std::string_view bytes) {
  struct Header {
    std::uint8_t version_and_flags;
    std::uint8_t prolog_size;
    std::uint8_t code_count;
    std::uint8_t frame;
  };
  ByteReader in(bytes);
  const auto header = in.fixed<Header>();
  const unsigned version = header.version_and_flags & 7U;
  if (version != 1 && version != 2) throw Error("unwind version " + std::to_string(version) + " is not supported");

  UnwindInfo info;
  if (const unsigned frame_register = header.frame & 0xfU) info.frame_register = static_cast<Register>(frame_register);
  info.frame_offset = header.frame & 0xf0U;
  for (ByteReader codes(in.bytes(header.code_count * sizeof(Code))); !codes.at_end();) {
    const auto code = codes.fixed<Code>();
    if (version == 2 && code.operation() == eh::UOP_Epilog) {
      read_epilog(code, info);
    } else if (const std::optional<PrologStep> step = read_step(code, codes)) {
      info.steps.push_back(*step);
    }
  }
  if (header.version_and_flags >> 3U & eh::UNW_ChainInfo) {
    in.bytes(header.code_count % 2 * sizeof(Code));
    info.chained = in.fixed<FunctionEntry>();
  }
  return info;
}

}  // namespace prof
