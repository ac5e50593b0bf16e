#include "platform/windows/processes/thread_registers.h"

namespace prof::platform {

std::optional<Registers> read_registers(const RemoteProcess& process, HANDLE thread) {
  if (process.is_32_bit()) {
    WOW64_CONTEXT state{};
    state.ContextFlags = WOW64_CONTEXT_CONTROL | WOW64_CONTEXT_INTEGER;  // NOLINT(misc-redundant-expression)
    if (!Wow64GetThreadContext(thread, &state)) return std::nullopt;
    Registers registers{{state.Eax, state.Ecx, state.Edx, state.Ebx, state.Esp, state.Ebp, state.Esi, state.Edi}};
    registers[Register::Rip] = state.Eip;
    return registers;
  }
  CONTEXT state{};
  state.ContextFlags = CONTEXT_CONTROL | CONTEXT_INTEGER;  // NOLINT(misc-redundant-expression)
  if (!GetThreadContext(thread, &state)) return std::nullopt;
  return Registers{{state.Rax, state.Rcx, state.Rdx, state.Rbx, state.Rsp, state.Rbp, state.Rsi, state.Rdi, state.R8,
                    state.R9, state.R10, state.R11, state.R12, state.R13, state.R14, state.R15, state.Rip}};
}

}  // namespace prof::platform
