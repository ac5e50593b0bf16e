#include "core/query/kernel_entry.h"

#include <fmt/core.h>

namespace prof {
namespace {

using enum KernelEntry::Clue;

struct Rule {
  std::string_view prefix;
  KernelEntry::Clue clue = None;
  std::string_view kind;  // if it is empty, the rest of the function's name is that of a system call
};

// The first that fits applies. Kernels before 5.8 have no "asm_" stubs.
constexpr Rule rules[] = {
    {"asm_sysvec_", Interrupt, "interrupt"},
    {"sysvec_", Interrupt, "interrupt"},
    {"asm_common_interrupt", Interrupt, "interrupt"},
    {"common_interrupt", Interrupt, "interrupt"},
    {"asm_exc_nmi", Interrupt, "interrupt"},
    {"apic_timer_interrupt", Interrupt, "interrupt"},
    {"reschedule_interrupt", Interrupt, "interrupt"},
    {"call_function_interrupt", Interrupt, "interrupt"},
    {"call_function_single_interrupt", Interrupt, "interrupt"},
    {"ret_from_intr", Interrupt, "interrupt"},
    {"__x64_sys_", SystemCallHandler},
    {"__ia32_sys_", SystemCallHandler},
    {"__ia32_compat_sys_", SystemCallHandler},
    {"__se_sys_", SystemCallHandler},
    {"__do_sys_", SystemCallHandler},
    {"ksys_mmap_pgoff", SystemCallBody, "syscall mmap"},
    {"ksys_", SystemCallBody},
    {"__sys_", SystemCallBody},
    {"asm_exc_page_fault", Exception, "page fault"},
    {"exc_page_fault", Exception, "page fault"},
    {"do_user_addr_fault", Exception, "page fault"},
    {"do_page_fault", Exception, "page fault"},
    {"async_page_fault", Exception, "page fault"},
    {"asm_exc_", Exception, "exception"},
    {"entry_SYSCALL_", AnySystemCall, "syscall entry or exit"},
    {"do_syscall_64", AnySystemCall, "syscall entry or exit"},
};

}  // namespace

KernelEntry kernel_entry_of(std::string_view function) {
  function = function.substr(0, function.find_first_of(". "));  // a clone's suffix
  for (const Rule& rule : rules) {
    if (!function.starts_with(rule.prefix)) continue;
    return {rule.clue, rule.kind.empty() ? fmt::format("[kernel: syscall {}]", function.substr(rule.prefix.size()))
                                         : fmt::format("[kernel: {}]", rule.kind)};
  }
  return {};
}

}  // namespace prof
