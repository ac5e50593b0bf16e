#include "core/record/recorder.h"

#include <algorithm>

namespace prof {

Recorder::Recorder(Profile& profile, std::unique_ptr<Unwinder> unwinder, Clock::time_point start)
    : profile_(profile), start_(start), interner_(profile), processes_(profile), unwinder_(std::move(unwinder)) {}

void Recorder::handle(const Event& event) {
  const Nanoseconds time = std::max<Nanoseconds>(event.time - start_, {});
  profile_.totals.duration = std::max(profile_.totals.duration, time);
  std::visit([&](const auto& what) { apply(what, time); }, event.what);
}

void Recorder::apply(const CodeMapped& event, Nanoseconds /*time*/) {
  if (const auto& source = event.mapping.source) sources_.try_emplace(source.get(), KnownSource{source});
  processes_.apply(event);
}

void Recorder::apply(const KernelCodeFound& event, Nanoseconds /*time*/) { kernel_code_.push_back({event}); }

void Recorder::apply(const ThreadSampled& event, Nanoseconds time) {
  if (event.repeats_wait) {
    if (const auto last = last_waits_.find(event.tid); last != last_waits_.end()) {
      profile_.samples.push_back({time, event.weight, last->second.thread, last->second.stack, ThreadState::Waiting});
    }
    return;
  }
  StackId stack = user_stack(event);
  for (std::size_t index = event.kernel_frames.size(); index-- > 0;) {
    const std::uint64_t address = event.kernel_frames[index];
    const Frame frame{.module = kernel_module_at(address), .address = address, .is_return_address = index > 0};
    stack = interner_.intern(Stack{stack, interner_.intern(frame)});
  }
  const Sample sample{time, event.weight, processes_.sampled_thread(event.pid, event.tid), stack, event.state};
  if (event.state == ThreadState::Waiting) last_waits_[event.tid] = sample;
  if (event.weight > Nanoseconds{}) profile_.samples.push_back(sample);
  if (event.awaits_weight) unweighed_[event.tid].push_back(sample);
}

void Recorder::apply(const SamplesWeighed& event, Nanoseconds /*time*/) {
  const auto waiting = unweighed_.extract(event.tid);
  if (!waiting) return;
  for (const auto& [time, weight] : event.weights) {
    const auto sample = std::ranges::find(waiting.mapped(), time - start_, &Sample::time);
    if (sample == waiting.mapped().end()) continue;
    profile_.samples.push_back({sample->time, weight, sample->thread, sample->stack});
  }
}

void Recorder::apply(const SamplesLost& event, Nanoseconds /*time*/) { profile_.totals.lost_samples += event.count; }

void Recorder::apply(const CpuClockRead& event, Nanoseconds /*time*/) { profile_.totals.cpu_clock = event.used; }

void Recorder::apply(const PausedFor& event, Nanoseconds /*time*/) { profile_.totals.paused = event.total; }

void Recorder::apply(const Noted& event, Nanoseconds /*time*/) {
  std::vector<std::string>& notes = profile_.totals.notes;
  if (std::ranges::find(notes, event.text) == notes.end()) notes.push_back(event.text);
}

StackId Recorder::user_stack(const ThreadSampled& event) {
  const AddressSpace& space = processes_.address_space(event.pid);
  // A kernel thread has no user stack, and during exec the registers still describe the program that has gone.
  if (!event.kernel_frames.empty() && !space.find(event.snapshot.registers[Register::Rip])) return whole_root;

  frames_.clear();
  const StackEnd end = unwinder_->unwind(space, event.snapshot, frames_);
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

ModuleId Recorder::kernel_module_at(std::uint64_t address) {
  const auto code = std::find_if(kernel_code_.rbegin(), kernel_code_.rend(), [&](const KernelCode& known) {
    return address >= known.range.start && address < known.range.end;
  });
  if (code == kernel_code_.rend()) return module_of(nullptr);
  if (!code->module) code->module = interner_.intern(code->range.module);
  return *code->module;
}

std::map<ModuleId, std::string> Recorder::held_paths() const {
  std::map<ModuleId, std::string> paths;
  for (const auto& [source, known] : sources_) {
    if (source && known.module) paths.emplace(*known.module, source->readable_path());
  }
  return paths;
}

}  // namespace prof
