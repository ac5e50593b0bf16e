#include "core/calls/patching/probe_writer.h"

#include "core/base/byte_writer.h"

namespace prof {

void add_push(Hook& hook, std::uint32_t value) {
  ByteWriter code;
  code.bytes("\x68");  // push imm32
  code.fixed(value);
  hook.stub += code.data();
}

void add_probe(Hook& hook, stubs::Routine routine, const std::function<void()>& push_arguments) {
  static_assert(stubs::RedZone == 128);
  if (!hook.is_32_bit) hook.stub += '\x48';  // REX.W
  hook.stub += "\x8d\x64\x24\x80";           // lea rsp, [rsp - 128]
  push_arguments();
  hook.add_instruction("\xe8", Fixup::Kind::Routine, routine);  // call rel32, which returns with rsp as it was
}

void add_probe(Hook& hook, stubs::Routine routine, std::uint32_t first, std::uint32_t second) {
  add_probe(hook, routine, [&] {
    add_push(hook, first);
    add_push(hook, second);
  });
}

}  // namespace prof
