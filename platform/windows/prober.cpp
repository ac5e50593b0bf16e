#include <algorithm>
#include <atomic>

#include "core/error.h"
#include "platform/make_prober.h"
#include "platform/windows/patches.h"

namespace prof::platform {
namespace {

using namespace std::chrono_literals;

LoadedCode code_at(std::string path, std::uint64_t base) {
  WIN32_FILE_ATTRIBUTE_DATA file{};
  GetFileAttributesExW(widen(path).c_str(), GetFileExInfoStandard, &file);
  return {path, std::move(path), base, ticks_of(file.ftLastWriteTime)};
}

std::string path_of(const Handle& file) {
  std::wstring path(32768, L'\0');
  path.resize(GetFinalPathNameByHandleW(file.get(), path.data(), static_cast<DWORD>(path.size()), 0));
  if (path.starts_with(LR"(\\?\UNC\)")) return '\\' + narrow(path.substr(7));
  return narrow(path.substr(path.starts_with(LR"(\\?\)") ? 4 : 0));
}

// A stub costs about as much as its locked increment.
std::uint64_t time_atomic_add() {
  constexpr int count = 100'000;
  std::atomic<std::uint64_t> counter = 0;
  const Clock::time_point start = Clock::now();
  while (++counter < count) {
  }
  return std::max<std::int64_t>(Nanoseconds(Clock::now() - start).count() / count, 1);
}

// A command that is held is debugged, and stays so, because a module can be loaded again.
class PatchProber final : public Prober {
 public:
  explicit PatchProber(EventQueue& events) : events_(events) { events.push({{}, ProbesPlaced{}}); }

  void hold_at_loads(Pid pid, OnLoad on_load) override {
    DebugSetProcessKillOnExit(FALSE);
    held_ = pid;
    on_load_ = std::move(on_load);
  }

  void serve() override {
    // One event often brings another, but the sampler needs this thread too.
    const Clock::time_point end = Clock::now() + 5ms;
    DEBUG_EVENT event{};
    for (DWORD patience = 0; held_ && Clock::now() < end && WaitForDebugEvent(&event, patience); patience = 1) {
      ContinueDebugEvent(event.dwProcessId, event.dwThreadId, handle(event));
    }
  }

  void release() override {
    serve();
    if (held_) DebugActiveProcessStop(number(*std::exchange(held_, std::nullopt)));
  }

  std::vector<LoadedCode> loaded(Pid pid) override {
    std::vector<LoadedCode> all;
    try {
      for (const LoadedImage& image : RemoteProcess(pid).images().value_or(std::vector<LoadedImage>{}))
        all.push_back(code_at(image.path, image.base));
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it has ended
    }
    return all;
  }

  std::unique_ptr<PlacedProbes> place(Pid pid, const LoadedCode& code, const ProbePlan& plan) override {
    return std::make_unique<Patches>(pid, code.key, plan, suspender_, events_);
  }

  std::uint64_t cost_ns() const override { return cost_ns_; }

 private:
  DWORD handle(const DEBUG_EVENT& event) {
    const auto on_image = [&](const Handle& file, const void* base) {
      on_load_(*held_, code_at(path_of(file), reinterpret_cast<std::uint64_t>(base)));
    };
    if (event.dwDebugEventCode == CREATE_PROCESS_DEBUG_EVENT)
      on_image(Handle(event.u.CreateProcessInfo.hFile), event.u.CreateProcessInfo.lpBaseOfImage);
    if (event.dwDebugEventCode == LOAD_DLL_DEBUG_EVENT)
      on_image(Handle(event.u.LoadDll.hFile), event.u.LoadDll.lpBaseOfDll);
    if (event.dwDebugEventCode == EXIT_PROCESS_DEBUG_EVENT) held_.reset();
    if (event.dwDebugEventCode != EXCEPTION_DEBUG_EVENT) return DBG_CONTINUE;
    // The loader greets a debugger with one breakpoint. Every other exception is the program's own.
    const bool is_greeting =
        event.u.Exception.ExceptionRecord.ExceptionCode == EXCEPTION_BREAKPOINT && !std::exchange(was_greeted_, true);
    return is_greeting ? DBG_CONTINUE : DBG_EXCEPTION_NOT_HANDLED;
  }

  EventQueue& events_;
  Suspender suspender_;
  std::uint64_t cost_ns_ = time_atomic_add();
  std::optional<Pid> held_;
  OnLoad on_load_;
  bool was_greeted_ = false;
};

}  // namespace

std::unique_ptr<Prober> make_prober(bool times_calls, EventQueue& events) {
  if (times_calls)
    throw Error("--time-calls is not available on Windows",
                "use --count-calls: `prof report --view calls` then gives each call's mean time", ExitStatus::Usage);
  return std::make_unique<PatchProber>(events);
}

}  // namespace prof::platform
