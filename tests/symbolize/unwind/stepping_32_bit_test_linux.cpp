// Single-steps 32-bit libraries of both systems in a traced process, and unwinds at every instruction.

#include <elf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <ranges>
#include <set>

#include "platform/linux/descriptor.h"
#include "symbolize/code/encoding.h"
#include "symbolize/debug_info/elf_symbols.h"
#include "symbolize/unwind/make_unwinder.h"
#include "tests/support/catch.h"
#include "tests/symbolize/unwind/pe_module.h"

namespace prof::test {
namespace {

constexpr std::uint64_t base = 0x1000'0000;
constexpr std::uint64_t stack_base = 0x1070'0000;
constexpr std::uint64_t first_slot = stack_base - 20;  // it holds 0, as a thread's first return address is

class TracedProcess {
 public:
  TracedProcess() {
    const std::string program = workload("32/empty");
    pid_ = fork();
    if (pid_ == 0) {
      ptrace(PTRACE_TRACEME, 0, nullptr, nullptr);
      _exit(execl(program.c_str(), "empty", nullptr));
    }
    wait();
    memory_ = platform::Descriptor(open(fmt::format("/proc/{}/mem", pid_).c_str(), O_RDWR | O_CLOEXEC));
  }
  TracedProcess(const TracedProcess&) = delete;
  ~TracedProcess() {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  std::string read(std::uint64_t address, std::size_t size) const { return platform::read_at(memory_, address, size); }
  void write(std::uint64_t address, std::string_view bytes) const {
    REQUIRE(pwrite(memory_.get(), bytes.data(), bytes.size(), static_cast<off_t>(address)) == std::ssize(bytes));
  }

  void go_to(std::uint64_t eip, std::uint64_t esp) {
    state_.rip = eip;
    state_.rsp = esp;
    ptrace(PTRACE_SETREGS, pid_, nullptr, &state_);
  }

  void step() {
    ptrace(PTRACE_SINGLESTEP, pid_, nullptr, nullptr);
    wait();
  }

  ThreadSnapshot snapshot() const {
    ThreadSnapshot thread{
        {{state_.rax, state_.rcx, state_.rdx, state_.rbx, state_.rsp, state_.rbp, state_.rsi, state_.rdi}},
        read(state_.rsp, stack_base - state_.rsp)};
    thread.registers[Register::Rip] = state_.rip;
    thread.narrow_to_32_bit();
    return thread;
  }

 private:
  void wait() {
    int status = 0;
    waitpid(pid_, &status, 0);
    if (!WIFSTOPPED(status) || WSTOPSIG(status) != SIGTRAP) FAIL("the traced process has status " << status);
    ptrace(PTRACE_GETREGS, pid_, nullptr, &state_);
  }

  pid_t pid_ = 0;
  platform::Descriptor memory_;
  user_regs_struct state_{};
};

// Returns the address of its `run`.
std::uint64_t load(const TracedProcess& process, const std::string& file) {
  if (file.ends_with(".dll")) {
    const PeImage image(file);
    for (const PeImage::Section& section : image.sections()) process.write(base + section.start, section.bytes);
    return base + export_address(image, "run");
  }
  const ElfImage image(file);
  for (const ElfImage::Segment& segment : image.segments()) {
    if (segment.type == PT_LOAD) process.write(base + segment.address, image.bytes_at(segment.address));
  }
  const std::vector<SymbolTable::Entry> exports = elf_symbols(image, ElfTable::Dynamic);
  return base + std::ranges::find(exports, "run", &SymbolTable::Entry::name)->start;
}

struct Tally {
  std::size_t steps = 0;
  std::size_t inferred = 0;
  std::set<std::string> cut;    // the instructions at which the stack is true but incomplete
  std::set<std::string> wrong;  // the frames that were given a caller that is not theirs
};

// It knows the true stack by watching calls and returns.
Tally step_through(const std::string& file) {
  TracedProcess process;
  process.go_to(load(process, file), first_slot);
  AddressSpace space;
  space.map(pe_mapping(base, file, file));
  const std::unique_ptr<Unwinder> unwinder = make_unwinder();
  Tally tally;
  std::vector<std::uint64_t> truth{0};  // outermost first
  for (ThreadSnapshot thread = process.snapshot(); thread.instruction_pointer() != 0; ++tally.steps) {
    const std::uint64_t eip = thread.instruction_pointer();
    truth.back() = eip - base;
    std::vector<UnwoundFrame> frames;
    unwinder->unwind(space, thread, frames);
    const auto [frame, expected] =
        std::ranges::mismatch(frames, truth | std::views::reverse, {}, &UnwoundFrame::address);
    if (frame != frames.end()) {
      tally.wrong.insert(fmt::format("{:x}", frame[-1].address));
    } else if (frames.size() < truth.size()) {
      tally.cut.insert(fmt::format("{:x}", truth.back()));
    }
    tally.inferred += std::ranges::any_of(frames, &UnwoundFrame::has_inferred_caller) ? 1 : 0;

    const std::uint64_t esp = thread.stack_pointer();
    const std::string opcode = process.read(eip, 1);
    process.step();
    thread = process.snapshot();
    const std::uint64_t top = thread.read(thread.stack_pointer()).value_or(0);
    if (opcode == "\xc3" || opcode == "\xc2") {
      truth.pop_back();
    } else if (thread.stack_pointer() == esp - x86_32.word_size && top - eip <= longest_call &&
               thread.instruction_pointer() - eip > longest_call) {
      truth.back() = top - base;
      truth.push_back(0);
    }
  }
  return tally;
}

TEST_CASE("32-bit code has its true stack at every instruction") {
  const std::string name = GENERATE("libframes_O0.so", "libframes_O2.so", "pe/frames_mingw_O0.dll",
                                    "pe/frames_mingw_O2.dll", "pe/frames_mingw_no_tables.dll", "pe/frames_msvc_O0.dll",
                                    "pe/frames_msvc_O2.dll", "pe/frames_msvc_no_pdb.dll");
  const Tally tally = step_through(workload("32/" + name));
  CAPTURE(name, tally.steps, tally.inferred);
  CHECK(tally.steps > 1000);
  CHECK(tally.wrong == std::set<std::string>{});
  // The last four of __chkstk, which has moved the stack pointer past its own return address by then.
  const std::set<std::string> in_stack_probe{"100b", "100d", "1010", "1013"};
  CHECK(tally.cut == (name.find("msvc") != std::string::npos ? in_stack_probe : std::set<std::string>{}));
  // Without tables every caller is marked. With them, only one that had to be searched for.
  CHECK((name.find("_no_") != std::string::npos ? tally.inferred > tally.steps * 9 / 10
                                                : tally.inferred < tally.steps / 2));
}

}  // namespace
}  // namespace prof::test
