#include "core/record/recorder.h"

#include <algorithm>

namespace prof {

Recorder::Recorder(Profile& profile, std::unique_ptr<Unwinder> unwinder)
    : profile_(profile), interner_(profile), processes_(profile), unwinder_(std::move(unwinder)) {}

void Recorder::handle(const Event& event) {
  const Nanoseconds time = std::max(event.time, Nanoseconds{});
  profile_.totals.duration = std::max(profile_.totals.duration, time);
  std::visit([&](const auto& what) { apply(what, time); }, event.what);
}

void Recorder::apply(const CodeMapped& event, Nanoseconds /*time*/) {
  if (const auto& source = event.mapping.source) sources_.try_emplace(source.get(), KnownSource{source});
  processes_.apply(event);
}

void Recorder::apply(const ThreadSampled& event, Nanoseconds time) {
  const bool has_user_state = event.snapshot.registers[Register::Rip] != 0;
  StackId stack = has_user_state ? user_stack(event) : whole_root;
  if (event.in_kernel || !has_user_state) {
    const ModuleId kernel = interner_.intern(Module{.kind = ModuleKind::Kernel, .path = "vmlinux"});
    stack = interner_.intern(Stack{stack, interner_.intern(Frame{.module = kernel})});
  }
  profile_.samples.push_back({time, event.weight, processes_.sampled_thread(event.pid, event.tid), stack, event.state});
}

void Recorder::apply(const SamplesLost& event, Nanoseconds /*time*/) { profile_.totals.lost_samples += event.count; }

void Recorder::apply(const CpuClockRead& event, Nanoseconds /*time*/) { profile_.totals.cpu_clock = event.used; }

void Recorder::apply(const Noted& event, Nanoseconds /*time*/) {
  std::vector<std::string>& notes = profile_.totals.notes;
  if (std::ranges::find(notes, event.text) == notes.end()) notes.push_back(event.text);
}

StackId Recorder::user_stack(const ThreadSampled& event) {
  frames_.clear();
  const StackEnd end = unwinder_->unwind(processes_.address_space(event.pid), event.snapshot, frames_);
  const StackId root = end == StackEnd::Root ? whole_root : truncated_root;
  if (std::exchange(last_root_, root) != root) last_stack_.clear();

  auto [frame, shared_end] = std::mismatch(frames_.rbegin(), frames_.rend(), last_stack_.begin(), last_stack_.end(),
                                           [](const UnwoundFrame& now, const auto& last) { return now == last.first; });
  last_stack_.erase(shared_end, last_stack_.end());
  StackId stack = last_stack_.empty() ? root : last_stack_.back().second;
  for (; frame != frames_.rend(); ++frame) {
    const Frame bound{module_of(frame->source), frame->address, frame->function_start, frame->is_return_address};
    stack = interner_.intern(Stack{stack, interner_.intern(bound)});
    last_stack_.emplace_back(*frame, stack);
  }
  return stack;
}

ModuleId Recorder::module_of(ModuleSource* source) {
  std::optional<ModuleId>& module = sources_[source].module;
  if (!module) module = interner_.intern(source ? unwinder_->describe(*source) : Module{.path = "[unknown]"});
  return *module;
}

std::map<ModuleId, std::string> Recorder::held_paths() const {
  std::map<ModuleId, std::string> paths;
  for (const auto& [source, known] : sources_) {
    if (source && known.module) paths.emplace(*known.module, source->readable_path());
  }
  return paths;
}

}  // namespace prof
