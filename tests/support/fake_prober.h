#pragma once

#include <future>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "core/base/error.h"
#include "core/calls/call_counter.h"

namespace prof::test {

// Stands for a system's probes and for the processes that they go in. A test loads modules and makes calls, and a call
// is counted only if probes are in that module at the time. As with patches, unloading a module takes its probes away.
class FakeProbes {
 public:
  static constexpr std::uint64_t cost_of_a_call_ns = 1000;
  static constexpr std::uint64_t bias_of_a_call_ns = 300;

  // They refer to this object. With a fallback, it is uprobes that no process forbids.
  ProbeTools tools(bool has_fallback = false) {
    ProbeTools tools{std::make_unique<Watcher>(*this), std::make_unique<FakeProber>(*this, ProbeTechnique::Patch)};
    if (has_fallback)
      tools.make_fallback = [this] { return std::make_unique<FakeProber>(*this, ProbeTechnique::Uprobe); };
    return tools;
  }

  // What the processes do. A held process's load returns only when the counter has dealt with it.
  void load(Pid pid, const LoadedCode& code) {
    map(pid, code);
    if (held_.contains(pid)) listener_.on_change(pid);
  }
  // The part of a load that comes before a process is held.
  void map(Pid pid, const LoadedCode& code) { modules_[pid][code.path] = {code}; }
  void unload(Pid pid, const std::string& path) { modules_[pid].erase(path); }
  void end(Pid pid) { modules_.erase(pid); }
  void call(Pid pid, const std::string& path, std::size_t site, std::uint64_t times = 1) {
    if (const auto readings = modules_.at(pid).at(path).readings.lock()) readings->at(site).calls += times;
  }
  void hold_as_descendant(Pid pid) { held_[pid] = true; }
  void forbid_probes_in(Pid pid) { forbidden_.insert(pid); }

  std::vector<LoadedCode> loaded(Pid pid) const {
    std::vector<LoadedCode> all;
    if (!modules_.contains(pid)) return all;
    for (const auto& [path, module] : modules_.at(pid)) all.push_back(module.code);
    return all;
  }
  bool has_probes(Pid pid, const std::string& path) const { return !modules_.at(pid).at(path).readings.expired(); }
  bool is_holding() const { return !held_.empty(); }

  bool can_hold = true;
  bool has_missed = false;

 private:
  using Readings = std::vector<SiteReading>;

  struct Loaded {
    LoadedCode code;
    std::weak_ptr<Readings> readings;                           // of its probes, while it has any
    std::shared_ptr<bool> lifetime = std::make_shared<bool>();  // ends when it is unloaded
  };

  class Probes final : public PlacedProbes {
   public:
    Probes(std::shared_ptr<Readings> readings, std::weak_ptr<bool> module)
        : readings_(std::move(readings)), module_(std::move(module)) {}

    bool is_in_place() override { return !module_.expired(); }
    Readings take() override { return *std::exchange(readings_, nullptr); }

   private:
    std::shared_ptr<Readings> readings_;
    std::weak_ptr<bool> module_;
  };

  class FakeProber final : public Prober {
   public:
    FakeProber(FakeProbes& system, ProbeTechnique technique) : system_(system), technique_(technique) {}

    ProbeTechnique technique() const override { return technique_; }
    std::unique_ptr<PlacedProbes> place(Pid pid, const LoadedCode& code, const ProbePlan& plan) override {
      if (technique_ == ProbeTechnique::Patch && system_.forbidden_.contains(pid))
        throw Error("the process forbids probes", "ask its owner");
      Loaded& module = system_.modules_.at(pid).at(code.path);
      const auto readings = std::make_shared<Readings>(plan.sites.size());
      module.readings = readings;
      return std::make_unique<Probes>(readings, module.lifetime);
    }
    std::uint64_t cost_ns() const override { return cost_of_a_call_ns; }
    std::uint64_t bias_ns() const override { return bias_of_a_call_ns; }

   private:
    FakeProbes& system_;
    ProbeTechnique technique_;
  };

  class Watcher final : public LoadWatcher {
   public:
    explicit Watcher(FakeProbes& system) : system_(system) {}

    void listen(Listener listener) override { system_.listener_ = std::move(listener); }
    std::vector<LoadedCode> loaded(Pid pid) override {
      std::vector<LoadedCode> all = system_.loaded(pid);
      std::erase_if(all, [&](const LoadedCode& code) { return !system_.listener_.is_wanted(code.path); });
      return all;
    }
    bool is_running(Pid pid) override { return system_.modules_.contains(pid); }
    void hold_command(Pid pid) override { hold(pid, true); }
    void hold_running(Pid pid) override { hold(pid, false); }
    bool holds_from_start(Pid pid) override { return system_.held_.contains(pid) && system_.held_.at(pid); }
    bool has_missed() const override { return system_.has_missed; }
    void release() override { system_.held_.clear(); }

   private:
    void hold(Pid pid, bool is_from_start) {
      if (!system_.can_hold) throw Error("it cannot be held");
      system_.held_.emplace(pid, is_from_start);
    }

    FakeProbes& system_;
  };

  std::map<Pid, std::map<std::string, Loaded>> modules_;
  std::set<Pid> forbidden_;
  std::map<Pid, bool> held_;  // whether from its start
  LoadWatcher::Listener listener_;
};

// A plan with one site for each of these functions, the first at 0x1000 and the rest 0x100 apart.
inline ProbePlan plan_of(const LoadedCode& code, const std::vector<std::string>& functions) {
  ProbePlan plan{.module = {.path = code.path}};
  for (const std::string& name : functions)
    plan.sites.push_back({name, 0x1000 + 0x100 * plan.sites.size(), PatchSite{}});
  return plan;
}

// A StartPlan whose plans are ready at once, and have one function, "work".
inline std::future<ProbePlan> plan_at_once(const LoadedCode& code, ProbeTechnique /*technique*/,
                                           const std::atomic<bool>& /*is_cancelled*/) {
  std::promise<ProbePlan> plan;
  plan.set_value(plan_of(code, {"work"}));
  return plan.get_future();
}

}  // namespace prof::test
