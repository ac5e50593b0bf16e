// A runtime that makes two functions, in turn, at one address: `first` for 0.6 s of CPU time and `second` for 0.2 s.
// Each calls a native function of its own. It prints its ID.
//
//   small_jit map       lists them in a perf map, and they keep frame pointers
//   small_jit dump      lists them in a jitdump, with lines and unwind data, and they keep none
//   small_jit damaged   the same, but the jitdump's records are zeros from the second on

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <ctime>
#include <string>

#include "tests/workloads/jitdump_records.h"

namespace {

using Callee = void (*)(double);

std::uint64_t nanoseconds(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * 1'000'000'000ULL + time.tv_nsec;
}

[[gnu::always_inline]] inline void spin(double seconds) {
  const double end = nanoseconds(CLOCK_THREAD_CPUTIME_ID) + seconds * 1e9;
  while (nanoseconds(CLOCK_THREAD_CPUTIME_ID) < end) {
    for (int step = 0; step < 100'000; ++step) asm volatile("");
  }
}

[[gnu::noinline]] void callee_of_first(double seconds) { spin(seconds); }
[[gnu::noinline]] void callee_of_second(double seconds) { spin(seconds + 1e-9); }

// push rbp; mov rbp, rsp; call rdi; pop rbp; ret
const std::string framed_code = "\x55\x48\x89\xe5\xff\xd7\x5d\xc3";
// push rbp; sub rsp, 32; xor ebp, ebp; call rdi; add rsp, 32; pop rbp; ret
const std::string frameless_code = "\x55\x48\x83\xec\x20\x31\xed\xff\xd7\x48\x83\xc4\x20\x5d\xc3";
constexpr std::uint64_t frameless_call = 7;
// After 1 byte the CFA is rsp + 16, with rbp below it; then + 48 after 4 more, + 16 after 8, and + 8 after 1.
const std::string frameless_cfi = "\x41\x0e\x10\x86\x02\x44\x0e\x30\x48\x0e\x10\x41\x0e\x08";

class Runtime {
 public:
  explicit Runtime(const std::string& mode) : mode_(mode) {
    const std::string id = std::to_string(getpid());
    const std::string path = mode == "map" ? "/tmp/perf-" + id + ".map" : "jit-" + id + ".dump";
    file_ = open(path.c_str(), O_RDWR | O_CREAT | O_TRUNC, 0600);
    if (mode == "map") return;
    append(jitdump::header());
    if (mmap(nullptr, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, file_, 0) == MAP_FAILED) std::abort();
  }

  [[gnu::noinline]] void make_and_run(const std::string& name, std::uint32_t line, Callee callee, double seconds) {
    const std::string& code = mode_ == "map" ? framed_code : frameless_code;
    const auto address = reinterpret_cast<std::uint64_t>(memory_);
    std::memcpy(memory_, code.data(), code.size());
    if (mode_ == "map") {
      dprintf(file_, "%lx %zx %s\n", address, code.size(), name.c_str());
    } else if (mode_ == "damaged" && name == "second") {
      append(std::string(100, '\0'));
    } else {
      append(jitdump::lines(address, {{0, line, "script.toy"}, {frameless_call, line + 1, "script.toy"}}) +
             jitdump::unwinding(static_cast<std::int32_t>(code.size()), frameless_cfi) +
             jitdump::load(nanoseconds(CLOCK_MONOTONIC), address, code, name));
    }
    reinterpret_cast<void (*)(Callee, double)>(memory_)(callee, seconds);
    asm volatile("");  // so that the call is no jump
  }

 private:
  void append(const std::string& bytes) const {
    if (write(file_, bytes.data(), bytes.size()) < 0) std::abort();
  }

  std::string mode_;
  int file_ = -1;
  void* memory_ = mmap(nullptr, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
};

}  // namespace

int main(int /*argc*/, char** argv) {
  std::printf("%d\n", getpid());
  Runtime runtime(argv[1]);
  runtime.make_and_run("first", 10, callee_of_first, 0.6);
  runtime.make_and_run("second", 20, callee_of_second, 0.2);
}
