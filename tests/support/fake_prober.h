#pragma once

#include <future>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "core/base/error.h"
#include "core/calls/prober.h"

namespace prof::test {

// Stands for a system's probes and for the processes that they go in. A test loads modules and makes calls, and a call
// is counted only if probes are in that module at the time. As with patches, unloading a module takes its probes away.
class FakeProber final : public Prober {
 public:
  static constexpr std::uint64_t cost_of_a_call_ns = 1000;
  static constexpr std::uint64_t bias_of_a_call_ns = 300;

  // What the processes do. A held process's load returns only when the counter has dealt with it.
  void load(Pid pid, const LoadedCode& code) {
    modules_[pid][code.path] = {code};
    if (held_ == pid) on_load_(pid, code);
  }
  void unload(Pid pid, const std::string& path) { modules_[pid].erase(path); }
  void end(Pid pid) { modules_.erase(pid); }
  void call(Pid pid, const std::string& path, std::size_t site, std::uint64_t times = 1) {
    if (const auto readings = modules_.at(pid).at(path).readings.lock()) readings->at(site).calls += times;
  }
  void forbid_probes_in(Pid pid) { forbidden_.insert(pid); }

  bool has_probes(Pid pid, const std::string& path) const { return !modules_.at(pid).at(path).readings.expired(); }
  bool is_holding() const { return held_.has_value(); }

  ProbeTechnique technique() const override { return ProbeTechnique::Patch; }
  void hold_at_loads(Pid pid, OnLoad on_load) override {
    held_ = pid;
    on_load_ = std::move(on_load);
  }
  void release() override { held_.reset(); }

  std::vector<LoadedCode> loaded(Pid pid) override {
    std::vector<LoadedCode> all;
    for (const auto& [path, module] : modules_[pid]) all.push_back(module.code);
    return all;
  }

  std::unique_ptr<PlacedProbes> place(Pid pid, const LoadedCode& code, const ProbePlan& plan) override {
    if (forbidden_.contains(pid)) throw Error("the process forbids probes", "ask its owner");
    Loaded& module = modules_.at(pid).at(code.path);
    const auto readings = std::make_shared<Readings>(plan.sites.size());
    module.readings = readings;
    return std::make_unique<Probes>(readings, module.lifetime);
  }

  std::uint64_t cost_ns() const override { return cost_of_a_call_ns; }
  std::uint64_t bias_ns() const override { return bias_of_a_call_ns; }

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

  std::map<Pid, std::map<std::string, Loaded>> modules_;
  std::set<Pid> forbidden_;
  std::optional<Pid> held_;
  OnLoad on_load_;
};

// A plan with one site for each of these functions, the first at 0x1000 and the rest 0x100 apart.
inline ProbePlan plan_of(const LoadedCode& code, const std::vector<std::string>& functions) {
  ProbePlan plan{.module = {.path = code.path}};
  for (const std::string& name : functions)
    plan.sites.push_back({name, 0x1000 + 0x100 * plan.sites.size(), PatchSite{}});
  return plan;
}

// A StartPlan whose plans are ready at once, and have one function, "work".
inline std::future<ProbePlan> plan_at_once(const LoadedCode& code, ProbeTechnique /*technique*/) {
  std::promise<ProbePlan> plan;
  plan.set_value(plan_of(code, {"work"}));
  return plan.get_future();
}

}  // namespace prof::test
