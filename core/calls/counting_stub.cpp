#include "core/calls/counting_stub.h"

#include <cstring>

#include "core/base/byte_writer.h"

namespace prof {
namespace {

// A caller that was compiled with its callee can rely on any register or flag surviving, whatever the ABI says.
// The flags go through ax, because popf is several times slower than the whole of this.
std::string increment(std::uint64_t counter) {
  ByteWriter code;
  code.bytes("\x50");          // push rax
  code.bytes("\x51");          // push rcx
  code.bytes("\x9f");          // lahf: ah takes every arithmetic flag but overflow
  code.bytes("\x0f\x90\xc0");  // seto al
  code.bytes("\x48\xb9");      // mov rcx, counter
  code.fixed(counter);
  code.bytes("\xf0\x48\xff\x01");  // lock inc qword ptr [rcx]
  code.bytes("\x04\x7f");          // add al, 127: overflows just if al is 1
  code.bytes("\x9e");              // sahf
  code.bytes("\x59");              // pop rcx
  code.bytes("\x58");              // pop rax
  return code.data();
}

std::uint32_t value_of(const Fixup& fixup, std::uint64_t module_base, std::uint64_t relocated_address) {
  std::uint64_t value = module_base + fixup.target;
  if (fixup.kind == Fixup::Kind::Relative) value -= relocated_address + fixup.instruction_end;
  if (fixup.kind == Fixup::Kind::HighHalf) value >>= 32;
  return static_cast<std::uint32_t>(value);
}

}  // namespace

std::string counting_stub(const PatchSite& site, const StubAddresses& addresses) {
  const std::string counting = increment(addresses.counter);
  std::string relocated = site.relocated;
  for (const Fixup& fixup : site.fixups) {
    const std::uint32_t value = value_of(fixup, addresses.module_base, addresses.stub + counting.size());
    std::memcpy(&relocated[fixup.offset], &value, sizeof value);
  }
  return counting + relocated;
}

std::string patch_jump(std::uint64_t from, std::uint64_t to) {
  ByteWriter code;
  code.bytes("\xe9");  // jmp rel32
  code.fixed(static_cast<std::uint32_t>(to - (from + patch_jump_size)));
  return code.data();
}

}  // namespace prof
