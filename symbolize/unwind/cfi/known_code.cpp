#include "symbolize/unwind/cfi/known_code.h"

#include "symbolize/code/encoding.h"
#include "symbolize/image/slices.h"

namespace prof {
namespace {

using namespace std::string_view_literals;

constexpr std::uint64_t stub_size = 16;
constexpr std::size_t call_size = 5;

std::size_t landing_pad_size(std::string_view code) { return starts_with_endbr(code) ? endbr64.size() : 0; }

// A lazy stub pushes its number and jumps to the header, which pushes again. mold's stubs put the number in r11
// instead, and its header, of twice the size, pushes both.
int pushes_in_plt(std::string_view header, std::string_view stub, std::uint64_t offset) {
  constexpr auto push_r11 = "\x41\x53"sv;
  constexpr std::uint64_t push_from_memory = 6;
  constexpr std::uint64_t push_of_number = 5;
  constexpr std::uint64_t jump_through_memory = 6;
  const std::size_t pad = landing_pad_size(stub);
  if (from(header, landing_pad_size(header)).starts_with(push_r11)) {
    if (offset >= stub_size) return 0;
    return (offset >= pad + push_r11.size()) + (offset >= pad + push_r11.size() + push_from_memory);
  }
  if (offset < stub_size) return 1 + (offset >= push_from_memory);
  return offset % stub_size >= (pad > 0 ? pad : jump_through_memory) + push_of_number;
}

bool calls_and_then(std::string_view code, char next) {
  return code.starts_with('\xe8') && from(code, call_size).starts_with(next);
}

}  // namespace

UnwindRule plt_rule(std::string_view header, std::string_view stub, std::uint64_t offset, const Arch& arch) {
  return leaf_rule(arch, pushes_in_plt(header, stub, offset));
}

bool is_first_return_address(std::string_view before, std::string_view after) {
  // musl's clone: xor ebp, ebp; pop rdi; call r9
  if (before.ends_with("\x31\xed\x5f\x41\xff\xd1"sv)) return true;
  // Go's goexit: nop; call goexit1; nop
  if (before.ends_with('\x90') && calls_and_then(after, '\x90')) return true;
  // Boost.Context's finish: xor rdi, rdi; call _exit; hlt
  if (after.starts_with("\x48\x31\xff"sv) && calls_and_then(from(after, 3), '\xf4')) return true;
  // glibc's __start_context: mov rsp, rbx; mov rdi, [rsp]
  return from(after, landing_pad_size(after)).starts_with("\x48\x89\xdc\x48\x8b\x3c\x24"sv);
}

std::optional<UnwindRule> signal_return_rule(std::string_view after) {
  using Base = UnwindRule::Base;
  // The stack holds a ucontext_t, with the interrupted registers at these offsets.
  constexpr std::int32_t ucontext_rbp = 120;
  constexpr std::int32_t ucontext_rsp = 160;
  constexpr std::int32_t ucontext_rip = 168;
  // mov rax, SYS_rt_sigreturn; syscall
  if (!after.starts_with("\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05"sv)) return std::nullopt;
  return UnwindRule{.kind = UnwindRule::Kind::Step,
                    .cfa_is_stored = true,
                    .is_signal_frame = true,
                    .rbp_state = UnwindRule::Saved::InSlot,
                    .cfa = {Base::Rsp, ucontext_rsp},
                    .return_address = {Base::Rsp, ucontext_rip},
                    .rbp = {Base::Rsp, ucontext_rbp}};
}

}  // namespace prof
