#include "platform/known_work.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <filesystem>
#include <tuple>
#include <vector>

#include "platform/linux/newer_glibc.h"
#include "platform/linux/processes/proc_files.h"
#include "platform/linux/sampling/proc_thread.h"

namespace prof::platform {

std::string own_program() { return std::filesystem::read_symlink("/proc/self/exe"); }
bool is_own_program_privileged() { return getauxval(AT_SECURE) != 0; }
Pid own_pid() { return static_cast<Pid>(getpid()); }

std::string system_version() {
  utsname names{};
  uname(&names);
  return std::string("Linux ") + names.release;
}

std::string sampling_mechanisms() { return {}; }

void allow_siblings_to_attach() { prctl(PR_SET_PTRACER, getppid()); }

Nanoseconds own_cpu_time() { return read_cpu_clock(own_pid()).value_or(Nanoseconds{}); }

Nanoseconds own_blocked_time() {
  const CpuClocks clocks = ProcThread(own_pid(), static_cast<Tid>(own_tid())).clocks().value_or(CpuClocks{});
  timespec running{};  // unlike schedstat's, this one is up to date
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &running);
  return Clock::now().time_since_epoch() - std::chrono::seconds(running.tv_sec) - Nanoseconds(running.tv_nsec) -
         clocks.ready.value_or(Nanoseconds{});
}

// The scheduler's clocks count the waking of an idle CPU as the thread's running time, and context switches count it as
// waiting. In a virtual machine it takes 15 µs or more, which must be a small part of this sleep.
void sleep_briefly() { usleep(400); }

void work_in_kernel() {
  std::vector<char> bytes(64 << 10);
  const Descriptor random(open("/dev/urandom", O_RDONLY | O_CLOEXEC));
  std::ignore = read(random.get(), bytes.data(), bytes.size());
}

struct BytePipe::Ends : Pipe {};

BytePipe::BytePipe() : ends_(std::make_unique<Ends>(make_pipe())) {}
BytePipe::~BytePipe() = default;

void BytePipe::write_byte() { write_all(ends_->write_end.get(), "x"); }

void BytePipe::read_byte() {
  char byte = 0;
  std::ignore = read(ends_->read_end.get(), &byte, 1);
}

}  // namespace prof::platform
