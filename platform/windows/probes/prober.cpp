#include <algorithm>
#include <atomic>

#include "core/base/error.h"
#include "core/calls/patches.h"
#include "core/calls/probe_code.h"
#include "platform/make_prober.h"
#include "platform/windows/probes/load_holder.h"
#include "platform/windows/probes/process_memory.h"
#include "platform/windows/processes/remote_process.h"

namespace prof::platform {
namespace {

LoadedCode code_at(std::string path, std::uint64_t base) {
  WIN32_FILE_ATTRIBUTE_DATA file{};
  GetFileAttributesExW(widen(path).c_str(), GetFileExInfoStandard, &file);
  return {path, std::move(path), base, ticks_of(file.ftLastWriteTime)};
}

// A stub costs about as much as its locked increment.
std::uint64_t time_atomic_add() {
  constexpr int count = 100'000;  // under a millisecond's worth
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

  ProbeTechnique technique() const override { return ProbeTechnique::Patch; }

  void hold_at_loads(Pid pid, OnLoad on_load) override {
    holder_.emplace(pid, [this, pid, on_load = std::move(on_load)](std::string path, std::uint64_t base) {
      held_base_ = base;
      on_load(pid, code_at(std::move(path), base));
      held_base_ = 0;
    });
  }
  void release() override { holder_.reset(); }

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
    const std::uint64_t base = code.key;
    const Patches::LoadedModule module{.image = AddressRange::sized(base, plan.module.pe().image_size),
                                       .may_be_running = base != held_base_};
    const auto announce = [&](AddressRange stubs) {
      events_.push({{}, CodeMapped{pid, {stubs.start, stubs.end, 0, std::make_shared<ProbeCode>()}}});
    };
    return std::make_unique<Patches>(open_process_memory(pid, suspender_), module, plan, real_time(), announce);
  }

  std::uint64_t cost_ns() const override { return cost_ns_; }

 private:
  EventQueue& events_;
  Suspender suspender_;
  std::uint64_t cost_ns_ = time_atomic_add();
  std::atomic<std::uint64_t> held_base_ = 0;  // of a module that is being loaded, and so cannot have run yet
  std::optional<LoadHolder> holder_;
};

}  // namespace

std::unique_ptr<Prober> make_prober(bool times_calls, EventQueue& events) {
  if (times_calls)
    throw Error("--time-calls is not available on Windows",
                "use --count-calls: `prof report --view calls` then gives each call's mean time", ErrorKind::Usage);
  return std::make_unique<PatchProber>(events);
}

}  // namespace prof::platform
