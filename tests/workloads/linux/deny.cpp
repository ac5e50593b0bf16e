// deny perf|ptrace|both|readv COMMAND...: runs the command under a seccomp filter, as a container does.

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <string_view>

int main(int /*argc*/, char** argv) {
  const std::string_view what = argv[1];
  unsigned first = what == "ptrace" ? SYS_ptrace : SYS_perf_event_open;
  unsigned second = what == "perf" ? SYS_perf_event_open : SYS_ptrace;
  if (what == "readv") first = second = SYS_process_vm_readv;
  std::array<sock_filter, 5> filter{
      {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, first, 2, 0),
       BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, second, 1, 0), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
       BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM)}};
  const sock_fprog program{filter.size(), filter.data()};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0)
    return 99;
  return execvp(argv[2], argv + 2);
}
