// Runs Windows DLLs in this process with the trap flag set, and unwinds at every instruction.

#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <ranges>

#include "tests/support/catch.h"
#include "tests/symbolize/unwind/pe_module.h"

namespace prof::test {
namespace {

class LoadedDll {
 public:
  explicit LoadedDll(const std::string& name) : file_(pe_workload(name)), image_(file_) {
    REQUIRE(memory_ != MAP_FAILED);
    for (const PeImage::Section& section : image_.sections()) {
      REQUIRE(section.end() <= pe_mapping_size);
      section.bytes.copy(static_cast<char*>(memory_) + section.start, section.bytes.size());
    }
  }
  LoadedDll(const LoadedDll&) = delete;
  ~LoadedDll() { munmap(memory_, pe_mapping_size); }

  std::uint64_t base() const { return reinterpret_cast<std::uint64_t>(memory_); }
  std::uint64_t address_of(const char* name) const { return base() + export_address(image_, name); }
  Mapping mapped_as(const std::string& path) const { return pe_mapping(base(), path, file_); }

 private:
  std::string file_;
  PeImage image_;
  void* memory_ =
      mmap(nullptr, pe_mapping_size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
};

// Knows the true stack by watching calls and returns, and holds the unwinder against it.
class SingleStepper {
 public:
  explicit SingleStepper(const std::string& name) : system_("handwritten.dll"), dll_(name) {
    space_.map(system_.mapped_as(ntdll_path));
    space_.map(dll_.mapped_as(name));
  }

  void run() {
    struct sigaction action{};
    struct sigaction previous{};
    action.sa_flags = SA_SIGINFO;
    action.sa_sigaction = [](int, siginfo_t*, void* context) {
      running()->on_step(static_cast<ucontext_t*>(context)->uc_mcontext.gregs);
    };
    running() = this;
    sigaction(SIGTRAP, &action, &previous);
    using StepThrough = void(__attribute__((ms_abi))*)(std::uint64_t);
    reinterpret_cast<StepThrough>(system_.address_of("step_through"))(dll_.address_of("run"));
    sigaction(SIGTRAP, &previous, nullptr);
  }

  std::size_t steps() const { return steps_; }
  const std::vector<std::uint64_t>& wrong_rvas() const { return wrong_rvas_; }

 private:
  struct Call {
    std::uint64_t slot;
    std::uint64_t return_address;
  };

  static SingleStepper*& running() {
    static SingleStepper* stepper = nullptr;
    return stepper;
  }

  void on_step(greg_t* context) {
    constexpr std::array order{REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI, REG_R8,
                               REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    Registers now;
    std::ranges::transform(order, now.values.begin(), [&](int index) { return context[index]; });
    follow_calls(now);
    thread_.registers = now;
    if (calls_.empty()) {
      context[REG_EFL] &= ~trap_flag;
      return;
    }
    const std::uint64_t stack_base = calls_.front().slot + first_frame_size;
    thread_.stack = {reinterpret_cast<const char*>(now[Register::Rsp]), stack_base - now[Register::Rsp]};
    if (!unwinds_truly()) wrong_rvas_.push_back(now[Register::Rip] - dll_.base());
    ++steps_;
  }

  void follow_calls(const Registers& now) {
    const Registers& before = thread_.registers;
    const std::uint64_t top = *reinterpret_cast<const std::uint64_t*>(now[Register::Rsp]);
    const bool pushed_next_address = now[Register::Rsp] == before[Register::Rsp] - 8 && top - before[Register::Rip] < 9;
    if (steps_ == 0 || pushed_next_address) {
      calls_.push_back({now[Register::Rsp], top});
    } else if (now[Register::Rsp] > calls_.back().slot) {
      calls_.pop_back();
    }
  }

  bool unwinds_truly() {
    std::vector<UnwoundFrame> frames;
    if (unwinder_.unwind(space_, thread_, frames) != StackEnd::Root) return false;
    std::vector<std::uint64_t> truth{thread_.registers[Register::Rip]};
    for (const auto& call : std::views::reverse(calls_)) truth.push_back(call.return_address);
    return std::ranges::equal(frames, truth, [&](const UnwoundFrame& frame, std::uint64_t address) {
      const Mapping& mapping = *space_.find(address);
      return frame.source == mapping.source.get() && frame.address == address - mapping.start;
    });
  }

  static constexpr greg_t trap_flag = 0x100;
  static constexpr std::uint64_t first_frame_size = 48;

  LoadedDll system_;
  LoadedDll dll_;
  AddressSpace space_;
  StackWalker unwinder_ = windows_walker();
  ThreadSnapshot thread_;
  std::vector<Call> calls_;
  std::size_t steps_ = 0;
  std::vector<std::uint64_t> wrong_rvas_;
};

TEST_CASE(".pdata gives the true stack at every instruction") {
  const auto [name, least_steps] = GENERATE(table<std::string, std::size_t>({{"frames_mingw_O0.dll", 2000},
                                                                             {"frames_mingw_O2.dll", 1000},
                                                                             {"frames_msvc_O0.dll", 1500},
                                                                             {"frames_msvc_O2.dll", 800},
                                                                             {"handwritten.dll", 60}}));
  INFO(name);
  SingleStepper stepper(name);
  stepper.run();
  CHECK(stepper.steps() >= least_steps);
  CHECK(stepper.wrong_rvas() == std::vector<std::uint64_t>{});
}

}  // namespace
}  // namespace prof::test
