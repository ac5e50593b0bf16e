#include "core/record/recorder.h"

#include <algorithm>

#include "core/calls/call_tally.h"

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
      profile_.samples.push_back(last->second);
      profile_.samples.back().time = time;
      profile_.samples.back().value = event.weight.count();
    }
    return;
  }
  const auto [stack, joined_after] = whole_stack(event);
  const Sample sample{time,  event.weight.count(), processes_.sampled_thread(event.pid, event.tid),
                      stack, event.metric,         joined_after};
  if (event.metric == waiting_time) last_waits_[event.tid] = sample;
  if (event.weight > Nanoseconds{}) profile_.samples.push_back(sample);
  if (event.awaits_weight) unweighed_[event.tid].push_back(sample);
}

void Recorder::apply(const SamplesWeighed& event, Nanoseconds /*time*/) {
  const auto waiting = unweighed_.extract(event.tid);
  if (!waiting) return;
  for (const auto& [time, weight] : event.weights) {
    const auto sample = std::ranges::find(waiting.mapped(), time - start_, &Sample::time);
    if (sample == waiting.mapped().end()) continue;
    profile_.samples.push_back(
        {sample->time, weight.count(), sample->thread, sample->stack, running_time, sample->joined_after});
  }
}

void Recorder::apply(const SamplesLost& event, Nanoseconds /*time*/) { profile_.totals.lost_samples += event.count; }

void Recorder::apply(const CpuClockRead& event, Nanoseconds /*time*/) { profile_.totals.cpu_clock = event.used; }

void Recorder::apply(const PausedFor& event, Nanoseconds /*time*/) { profile_.totals.paused = event.total; }

void Recorder::apply(const Noted& event, Nanoseconds /*time*/) {
  std::vector<std::string>& notes = profile_.totals.notes;
  if (std::ranges::find(notes, event.text) == notes.end()) notes.push_back(event.text);
}

void Recorder::apply(const ProcessEnded& event, Nanoseconds /*time*/) {
  if (probes_) ended_spaces_[event.pid] = processes_.address_space(event.pid);
  processes_.apply(event);
}

void Recorder::apply(const ProbesPlaced& event, Nanoseconds /*time*/) { probes_ = event; }

void Recorder::apply(const ProbeEdgesKnown& event, Nanoseconds /*time*/) {
  const ModuleId module = interner_.intern(event.module);
  for (const std::uint64_t address : event.addresses) probe_edges_.emplace(module, address);
}

void Recorder::apply(const CallsCounted& event, Nanoseconds time) {
  const auto bind = [&](std::uint64_t return_address) {
    const AddressSpace& live = processes_.address_space(event.pid);
    const Frame call = frame_at(live.find(return_address) ? live : ended_spaces_[event.pid], return_address - 1);
    return Frame{call.module, call.address + 1, call.function_start, true};
  };
  add_counted_calls(profile_, interner_, event, {std::max<Nanoseconds>(event.since - start_, {}), time}, bind);
}

Frame Recorder::frame_at(const AddressSpace& space, std::uint64_t address) {
  ThreadSnapshot thread;
  thread.registers[Register::Rip] = address;
  frames_.clear();
  unwinder_->unwind(space, thread, frames_);
  return {module_of(frames_[0].source), frames_[0].address, frames_[0].function_start};
}

bool Recorder::is_probe_cost(const ThreadSampled& event) {
  if (!probes_) return false;
  const auto is_trap = [&](const auto& range) {
    return !event.kernel_frames.empty() && event.kernel_frames.back() - range.first < range.second - range.first;
  };
  if (std::ranges::any_of(probes_->kernel_entries, is_trap)) return true;
  const Frame frame = frame_at(processes_.address_space(event.pid), event.snapshot.registers[Register::Rip]);
  return profile_.modules[frame.module].kind() == ModuleKind::Probes ||
         probe_edges_.contains({frame.module, frame.address});
}

StackJoiner::Result Recorder::whole_stack(const ThreadSampled& event) {
  if (is_probe_cost(event))
    return {interner_.intern(Stack{whole_root, interner_.intern(Frame{interner_.intern(probes_module())})})};
  auto [stack, joined_after] = user_stack(event);
  if (joined_after > 0) joined_after += static_cast<std::uint32_t>(event.kernel_frames.size());
  for (std::size_t index = event.kernel_frames.size(); index-- > 0;) {
    const std::uint64_t address = event.kernel_frames[index];
    const Frame frame{.module = kernel_module_at(address), .address = address, .is_return_address = index > 0};
    stack = interner_.intern(Stack{stack, interner_.intern(frame)});
  }
  return {stack, joined_after};
}

StackJoiner::Result Recorder::user_stack(const ThreadSampled& event) {
  const AddressSpace& space = processes_.address_space(event.pid);
  // A kernel thread has no user stack, and during exec the registers still describe the program that has gone.
  if (!event.kernel_frames.empty() && !space.find(event.snapshot.registers[Register::Rip])) return {whole_root};

  frames_.clear();
  const StackEnd end = unwinder_->unwind(space, event.snapshot, frames_);
  links_.clear();
  for (auto frame = frames_.rbegin(); frame != frames_.rend(); ++frame) {
    const bool is_in_same_module = frame != frames_.rbegin() && frame->source == frame[-1].source;
    const ModuleId module = is_in_same_module ? links_.back().frame.module : module_of(frame->source);
    links_.push_back({{module, frame->address, frame->function_start, frame->is_return_address}, frame->stack_pointer});
  }
  return processes_.joiner(event.pid, event.tid).add(interner_, links_, end == StackEnd::Root, event.snapshot);
}

ModuleId Recorder::module_of(ModuleSource* source) {
  std::optional<ModuleId>& module = sources_[source].module;
  if (module) return *module;
  const std::optional<Module> own = source ? source->description() : Module{.path = "[unknown]"};
  return *(module = interner_.intern(own ? *own : unwinder_->describe(*source)));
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
