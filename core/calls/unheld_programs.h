#pragma once

#include <unordered_map>

#include "core/calls/probe_code.h"
#include "core/record/event.h"

namespace prof {

// Notices, from the sampler's mappings, a program that had a counted module but was never held. One that was begun by a
// bare system call, as Go does it, can be over before polling finds it or a sample falls in it.
class UnheldPrograms {
 public:
  void see(const CommandHeld& event) { is_counted_ = event.is_counted; }

  void see(const CodeMapped& event) {
    const ModuleSource* source = event.mapping.source.get();
    if (!is_counted_ || !source) return;
    Program& program = programs_[event.pid];
    program.is_held = program.is_held || dynamic_cast<const ProbeCode*>(source) != nullptr;
    program.has_module = program.has_module || is_counted_(source->path());
  }

  void see(const ProcessStarted& event) {
    see(ProcessEnded{event.pid});
    if (event.forked_from && programs_.contains(*event.forked_from))
      programs_.emplace(event.pid, Program(programs_.at(*event.forked_from)));
  }

  void see(const ProcessEnded& event) {
    const auto ended = programs_.extract(event.pid);
    has_any_ = has_any_ || (ended && ended.mapped().has_module && !ended.mapped().is_held);
  }

  template <class Other>
  void see(const Other& /*event*/) {}

  bool has_any() const { return has_any_; }

 private:
  struct Program {
    bool is_held = false;
    bool has_module = false;
  };

  std::function<bool(const std::string&)> is_counted_;
  std::unordered_map<Pid, Program> programs_;
  bool has_any_ = false;
};

}  // namespace prof
