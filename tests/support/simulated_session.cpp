#include "tests/support/simulated_session.h"

#include "core/record/polling/polling_sampler.h"
#include "core/store/reader.h"

namespace prof::test {
namespace {

class SmallDisk final : public ByteSink {
 public:
  SmallDisk(std::string& file, std::size_t room) : file_(file), room_(room) {}

  void write(std::string_view bytes) override {
    if (bytes.size() > room_ - file_.size()) throw Error("the disk is full");
    file_ += bytes;
  }

 private:
  std::string& file_;
  std::size_t room_;
};

// It finds the same verdict for every module, unless it has been interrupted.
class FakeSymbolizer final : public Symbolizer {
 public:
  explicit FakeSymbolizer(std::function<bool()> is_interrupted) : is_interrupted_(std::move(is_interrupted)) {}

  void prepare(SymbolRequest /*request*/) override {}
  std::optional<ModuleSymbols> resolve(const SymbolRequest& request) override {
    if (is_interrupted_()) return std::nullopt;
    return ModuleSymbols{.status = SymbolStatus::NamesOnly, .source = request.held.binary};
  }

 private:
  std::function<bool()> is_interrupted_;
};

class Listener final : public SessionObserver {
 public:
  explicit Listener(std::vector<std::string>& heard) : heard_(heard) {}

  void on_waiting_for_target(const std::string& wanted) override { heard_.push_back("waiting for " + wanted); }
  void on_still_waiting(Nanoseconds /*waited*/) override {}
  void on_started() override { heard_.emplace_back("started"); }
  void on_progress(const Progress& /*progress*/) override {}
  void on_note(const std::string& text) override { heard_.push_back("note: " + text); }
  void on_sampling_stopped() override { heard_.emplace_back("stopped"); }
  void on_reading_symbols() override { heard_.emplace_back("reading symbols"); }
  void on_finished(const FinishedRecording& /*recording*/) override { heard_.emplace_back("finished"); }
  void on_failed(const Error& error) override { heard_.push_back(std::string("failed: ") + error.what()); }
  void on_waiting_for_command(Pid /*pid*/) override { heard_.emplace_back("waiting for the command"); }
  void on_command_left_running(Pid /*pid*/) override { heard_.emplace_back("left running"); }

 private:
  std::vector<std::string>& heard_;
};

class ObservedSampler final : public Sampler {
 public:
  ObservedSampler(Sampler& sampler, const std::function<void()>& on_round) : sampler_(sampler), on_round_(on_round) {}

  void describe(RecordingInfo& info) const override { sampler_.describe(info); }
  void set_paused(bool paused) override { sampler_.set_paused(paused); }
  void advance(TimePoint until) override {
    if (on_round_) on_round_();
    sampler_.advance(until);
  }
  void stop() override { sampler_.stop(); }

 private:
  Sampler& sampler_;
  const std::function<void()>& on_round_;
};

}  // namespace

int SimulatedSession::run(const RecordPlan& plan) {
  EventQueue events;
  const SamplingBackend backend = make_polling_sampler(machine.make_target(), plan.sampler, machine, events);
  ObservedSampler sampler(*backend.sampler, on_round);
  const std::unique_ptr<Launcher> launcher = machine.make_launcher();
  ScriptedInput input(machine, user);
  SmallDisk disk(file, disk_bytes);
  store::Writer writer(disk);
  Listener listener(heard);
  SessionParts parts{.time = machine,
                     .events = events,
                     .launcher = *launcher,
                     .tracker = *backend.tracker,
                     .sampler = sampler,
                     .input = input,
                     .destination = live ? Destination(live) : &writer,
                     .unwinder = SimulatedMachine::make_unwinder(),
                     .call_counter = make_call_counter ? make_call_counter(events) : nullptr,
                     .open_directory = [&] { return machine.make_directory(); },
                     .list_descendants = [&](Pid pid) { return machine.list_descendants(pid); },
                     .make_symbolizer =
                         [](std::function<bool()> is_interrupted) {
                           return std::make_unique<FakeSymbolizer>(std::move(is_interrupted));
                         },
                     .prof_version = "0.0",
                     .unix_seconds = [] { return 1'000'000'000; }};
  return Session(plan, std::move(parts), listener).run();
}

Profile SimulatedSession::profile() const { return store::parse(file, "simulated.data").profile; }

}  // namespace prof::test
