#include "core/record/recorder.h"

#include <algorithm>

#include "core/calls/call_tally.h"
#include "core/calls/probe_code.h"
#include "core/profile/stack_copier.h"
#include "core/record/generated_code.h"

namespace prof {

Recorder::Recorder(Profile& profile, std::unique_ptr<Unwinder> unwinder, TimePoint start, ReadLiveStack read_live_stack)
    : profile_(profile),
      start_(start),
      interner_(profile),
      processes_(profile),
      ledger_(profile.info.period()),
      live_joiner_(profile, interner_, start, std::move(read_live_stack),
                   [this](const UnwoundFrame& frame) { return frame_of(frame); }),
      sources_(interner_, std::move(unwinder)) {}

Nanoseconds Recorder::since_start(TimePoint time) const { return std::max<Nanoseconds>(time - start_, {}); }

void Recorder::handle(const Event& event) {
  const Nanoseconds time = since_start(event.time);
  profile_.totals.duration = std::max(profile_.totals.duration, time);
  const auto take = [&](const auto& what) {
    apply(what, time);
    unheld_.see(what);
  };
  std::visit(take, event.what);
  live_joiner_.settle(time);
  if (unheld_.has_any()) profile_.calls.is_from_first_call = false;
}

void Recorder::handle(std::span<const Event> events, std::size_t helpers) {
  ahead_.unwind(events, processes_, sources_.unwinder(), helpers);
  for (std::size_t index = 0; index < events.size(); ++index) {
    unwound_ahead_ = ahead_.stack_of(index);
    handle(events[index]);
  }
  unwound_ahead_ = nullptr;
}

void Recorder::apply(const CodeMapped& event, Nanoseconds /*time*/) {
  if (const auto& source = event.mapping.source) sources_.add(source);
  processes_.apply(event);
}

void Recorder::apply(const GeneratedCodeOpened& event, Nanoseconds /*time*/) {
  sources_.add(event.code);
  processes_.apply(event);
}

void Recorder::apply(const KernelCodeFound& event, Nanoseconds /*time*/) { sources_.add(event); }

void Recorder::apply(const Sampled& event, Nanoseconds time) {
  heirs_.see(event.pid, [&](std::uint64_t address) {
    const Mapping* mapping = processes_.address_space(event.pid).find(address);
    return mapping && dynamic_cast<const ProbeCode*>(mapping->source.get()) != nullptr;
  });
  sources_.unwinder().set_sample_time(start_ + time);
  Sample sample = locate(event, time);
  sample.time = time;
  sample.metric = event.metric;
  if (event.metric == waiting_time && !std::holds_alternative<SameStackAs>(event.stack))
    last_waits_[event.tid][event.wait_group] = sample;

  if (std::holds_alternative<WeighedLater>(event.value)) {
    unweighed_[event.tid].push_back(sample);
    return;
  }
  sample.value = std::get<std::int64_t>(event.value);
  if (sample.metric == running_time) ledger_.allow_for_weight(sample.duration());
  keep(sample);
}

void Recorder::keep(const Sample& sample) {
  if (sample.value <= 0) return;
  live_joiner_.add(sample);
  if (sample.metric != running_time) return;
  const Thread& thread = profile_.threads[sample.thread];
  ledger_.add_sample(profile_.processes[thread.process].pid, thread.tid, sample.duration());
}

void Recorder::apply(const SamplesWeighed& event, Nanoseconds /*time*/) {
  const auto pending = unweighed_.extract(event.tid);
  if (!pending) return;
  for (const SampleWeight& weight : event.weights) {
    const auto sample = std::ranges::find(pending.mapped(), since_start(weight.time), &Sample::time);
    if (sample == pending.mapped().end()) continue;  // the queue was full
    for (const auto& [metric, part] : {std::pair(running_time, weight.running), {waiting_time, weight.waiting}}) {
      sample->metric = metric;
      sample->value = part.count();
      keep(*sample);
    }
  }
}

void Recorder::apply(const SamplesLost& event, Nanoseconds /*time*/) {
  (event.are_of_events ? profile_.totals.lost_event_samples : profile_.totals.lost_samples) += event.count;
  if (!event.are_of_events) ledger_.add_lost_samples(event.count);
}

void Recorder::apply(const EventsCounted& event, Nanoseconds /*time*/) {
  profile_.metrics = time_metrics();
  for (const Metric& metric : event.metrics) profile_.metrics.add(metric);
}

void Recorder::apply(const CpuUsed& event, Nanoseconds time) {
  for (const TimeLedger::Unseen& unseen : ledger_.read_clocks(event)) {
    live_joiner_.add({.time = time,
                      .value = unseen.time.count(),
                      .thread = processes_.charged_thread(unseen.pid, unseen.tid),
                      .stack = unseen_stack(unseen.cause)});
  }
  processes_.forget_ended([&](Pid pid) { return ledger_.has_account(pid); });
  sources_.release_unmapped(time);
  // The part in the kernel is known more coarsely than the total, and can run ahead of it.
  const Nanoseconds total = std::max(ledger_.clock().total(), Nanoseconds{});
  const Nanoseconds in_kernel = std::clamp(ledger_.clock().system, Nanoseconds{}, total);
  profile_.totals.cpu_clock = CpuTime{total - in_kernel, in_kernel};
  if (!event.is_last) return;
  for (const std::optional<Noted>& note : {ledger_.stolen_time_note(event.stolen), mixed_stacks_.half_built_note()}) {
    if (note) apply(*note, time);
  }
}

StackId Recorder::unseen_stack(UnseenCause cause) {
  const Frame frame{interner_.intern(unseen_module()), number(cause)};
  return interner_.intern(Stack{whole_root, interner_.intern(frame)});
}

void Recorder::apply(const WasReady& event, Nanoseconds time) {
  profile_.ready_times.push_back({time, processes_.charged_thread(event.pid, event.tid), event.length});
}

void Recorder::apply(const ThreadEnded& event, Nanoseconds /*time*/) {
  last_waits_.erase(event.tid);
  ledger_.end_thread(event.pid, event.tid);
  processes_.apply(event);
}

void Recorder::apply(const PausedFor& event, Nanoseconds /*time*/) { profile_.totals.paused = event.total; }

void Recorder::apply(const Noted& event, Nanoseconds /*time*/) {
  RecordingTotals& totals = profile_.totals;
  if (std::ranges::find(totals.notes, event.text) != totals.notes.end()) return;
  totals.notes.push_back(event.text);
  if (event.kind != Noted::Kind::Remark) totals.caveats.push_back(event.text);
  if (event.kind == Noted::Kind::Obstacle && totals.obstacle.empty()) totals.obstacle = event.text;
}

void Recorder::apply(const ProcessEnded& event, Nanoseconds /*time*/) {
  if (const auto counted = counted_processes_.find(event.pid); counted != counted_processes_.end())
    counted->second.last_space = processes_.address_space(event.pid);
  if (GeneratedCode* code = processes_.address_space(event.pid).generated_code()) {
    sources_.unwinder().close(*code);
    code->close();
  }
  heirs_.forget(event.pid);
  ledger_.end_process(event.pid);
  processes_.apply(event);
}

void Recorder::apply(const ProbesPlaced& event, Nanoseconds /*time*/) { probes_ = event; }

void Recorder::apply(const ProbeEdgesKnown& event, Nanoseconds /*time*/) {
  const ModuleId module = interner_.intern(event.module);
  for (const std::uint64_t address : event.addresses) probe_edges_.emplace(module, address);
}

void Recorder::apply(const CountingBegan& event, Nanoseconds /*time*/) {
  ++counted_processes_[event.pid].modules;
  if (event.inheritable_code) heirs_.begin(event.pid, *event.inheritable_code);
}

void Recorder::apply(const CallsMissed& /*event*/, Nanoseconds /*time*/) { profile_.calls.is_from_first_call = false; }

void Recorder::apply(const CallsCounted& event, Nanoseconds time) {
  CountedProcess& process = counted_processes_[event.pid];
  const auto bind = [&](std::uint64_t return_address) {
    const AddressSpace& live = processes_.address_space(event.pid);
    const Frame call = frame_at(live.find(return_address) ? live : process.last_space, return_address - 1);
    return Frame{call.module, call.address + 1, call.function_start, true};
  };
  add_counted_calls(profile_, interner_, event, {since_start(event.since), time, event.pid}, start_, bind);
  if (--process.modules <= 0) counted_processes_.erase(event.pid);

  std::vector<CallCounts::Interval>& intervals = profile_.calls.intervals;
  for (const Pid heir : heirs_.end(event.pid, event.inheritable_code.value_or(0)))
    intervals.emplace_back(intervals.back()).pid = heir;
}

Frame Recorder::frame_at(const AddressSpace& space, std::uint64_t address) {
  ThreadSnapshot thread;
  thread.registers[Register::Rip] = address;
  frames_.clear();
  sources_.unwinder().unwind(space, thread, frames_);
  return frame_of(frames_[0]);
}

Frame Recorder::frame_of(const UnwoundFrame& frame) {
  if (frame.named) return runtime_names_.frame_of(*frame.named->module, frame.named->frame);
  return {sources_.module_of(frame.source), frame.address, frame.function_start, frame.is_return_address,
          frame.has_inferred_caller};
}

// A sample with only its thread and its stack.
Sample Recorder::locate(const Sampled& event, Nanoseconds time) {
  if (const auto* same = std::get_if<SameStackAs>(&event.stack)) {
    // If a full queue dropped the sample that it refers to, an older wait's stack would be the wrong one.
    const std::map<std::uint8_t, Sample>& waits = last_waits_[event.tid];
    const auto last = waits.find(event.wait_group);
    if (last != waits.end() && last->second.time == since_start(same->time)) return last->second;
  }
  Sample sample{.time = time, .thread = processes_.sampled_thread(event.pid, event.tid)};
  if (std::holds_alternative<UnseenWait>(event.stack)) {
    sample.stack = unseen_stack(UnseenCause::BetweenSamples);
  } else if (const auto* captured = std::get_if<CapturedStack>(&event.stack)) {
    find_stack(event, *captured, sample);
  } else {
    sample.stack = lone_frame(truncated_root, sources_.module_of(nullptr));
    sample.cut_reason = CutReason::NoStack;
  }
  return sample;
}

StackId Recorder::lone_frame(StackId root, ModuleId module) {
  return interner_.intern(Stack{root, interner_.intern(Frame{module})});
}

void Recorder::find_stack(const Sampled& event, const CapturedStack& captured, Sample& sample) {
  const auto charge_probes = [&] { sample.stack = lone_frame(whole_root, interner_.intern(probes_module())); };
  if (entered_kernel_for_probe(captured)) return charge_probes();

  const AddressSpace& space = processes_.address_space(event.pid);
  const std::vector<std::uint64_t>& kernel_frames = captured.kernel_frames;
  sample.stack = whole_root;
  // During exec, the user-mode registers still describe the program that has gone.
  if (captured.user && (kernel_frames.empty() || space.find(captured.user->instruction_pointer()))) {
    const ThreadSnapshot& snapshot = *captured.user;
    const std::optional<Cut> cut = unwind(space, snapshot, *processes_.last_walk(event.pid, event.tid));
    if (is_in_probe(frames_.front())) return charge_probes();
    if (cut) sample.cut_reason = cut->reason;
    link_frames();
    if (const std::optional<StackId> mixed = stack_with_interpreter(snapshot.interpreter, !cut)) {
      sample.stack = *mixed;
    } else {
      const StackJoiner::Result found = processes_.joiner(event.pid, event.tid).add(interner_, links_, !cut, snapshot);
      sample.stack = found.stack;
      sample.joined_after = found.joined_after;
      if (event.metric == running_time)
        live_joiner_.see(sample.thread, {start_ + sample.time, space, snapshot, frames_, cut}, kernel_frames.size(),
                         sources_.unwinder());
    }
  }

  if (sample.joined_after > 0) sample.joined_after += static_cast<std::uint32_t>(kernel_frames.size());
  for (std::size_t index = kernel_frames.size(); index-- > 0;) {
    const std::uint64_t address = kernel_frames[index];
    const Frame frame{.module = sources_.kernel_module_at(address), .address = address, .is_return_address = index > 0};
    sample.stack = interner_.intern(Stack{sample.stack, interner_.intern(frame)});
  }
}

// Into frames_.
std::optional<Cut> Recorder::unwind(const AddressSpace& space, const ThreadSnapshot& snapshot, LastWalk& last_walk) {
  if (unwound_ahead_) {
    frames_.swap(unwound_ahead_->frames);
    return unwound_ahead_->cut;
  }
  const bool was_in_place = snapshot.stack.is_in_place();
  frames_.clear();
  const StackEnd end = sources_.unwinder().unwind_next(space, snapshot, last_walk, frames_);
  if (was_in_place && !snapshot.stack.is_in_place()) return unwind(space, snapshot, last_walk);
  for (std::string& caveat : sources_.unwinder().take_caveats())
    apply(Noted{std::move(caveat), Noted::Kind::Caveat}, {});
  return end == StackEnd::Root ? std::nullopt : std::optional(sources_.unwinder().last_cut());
}

// From frames_ to links_.
void Recorder::link_frames() {
  links_.resize(frames_.size());
  auto link = links_.begin();
  for (auto frame = frames_.rbegin(); frame != frames_.rend(); ++frame, ++link) {
    link->stack_pointer = frame->stack_pointer;
    // Finding a module's ID takes a lookup, and a frame is mostly in its caller's module.
    if (frame != frames_.rbegin() && frame->source == frame[-1].source && !frame->named && !frame[-1].named) {
      link->frame.module = link[-1].frame.module;
      link->frame.address = frame->address;
      link->frame.function_start = frame->function_start;
      link->frame.is_return_address = frame->is_return_address;
      link->frame.has_inferred_caller = frame->has_inferred_caller;
    } else {
      link->frame = frame_of(*frame);
    }
  }
}

std::optional<StackId> Recorder::stack_with_interpreter(const InterpreterStack& python, bool is_whole) {
  if (!python.problem.empty()) apply(Noted{python.problem, Noted::Kind::Caveat}, {});
  if (python.runs.empty() && !python.is_half_built) return std::nullopt;
  const Frame gap{is_whole ? ModuleId{} : sources_.module_of(nullptr)};
  return mixed_stacks_.add(links_, is_whole, python, gap);
}

bool Recorder::entered_kernel_for_probe(const CapturedStack& captured) const {
  if (!probes_ || captured.kernel_frames.empty()) return false;
  return std::ranges::any_of(probes_->kernel_entries, [&](const auto& entry) {
    return AddressRange{entry.first, entry.second}.contains(captured.kernel_frames.back());
  });
}

bool Recorder::is_in_probe(const UnwoundFrame& innermost) {
  if (!probes_ || innermost.named) return false;
  const ModuleId module = sources_.module_of(innermost.source);
  return profile_.modules[module].kind() == ModuleKind::Probes || probe_edges_.contains({module, innermost.address});
}

void Recorder::name_jit_code() {
  for (std::string& caveat : sources_.name_jit_code(profile_, start_, JitNaming::Final))
    apply(Noted{std::move(caveat), Noted::Kind::Caveat}, {});
}

void Recorder::forget_stacks() {
  const Table<StackId, Stack> earlier = interner_.take_stacks();
  StackCopier copier(earlier, interner_, std::identity());
  for (auto& [tid, samples] : unweighed_) {
    for (Sample& sample : samples) sample.stack = copier.copy(sample.stack);
  }
  for (auto& [tid, waits] : last_waits_) {
    for (auto& [group, sample] : waits) sample.stack = copier.copy(sample.stack);
  }
  live_joiner_.renumber_stacks([&](StackId stack) { return copier.copy(stack); });
  processes_.reset_joiners();
}

void Recorder::recycle_task_ids() {
  if (!processes_.is_worth_recycling()) return;
  std::vector<ThreadId> in_use = live_joiner_.threads();
  for (const auto& [tid, samples] : unweighed_) {
    for (const Sample& sample : samples) in_use.push_back(sample.thread);
  }
  for (const auto& [tid, waits] : last_waits_) {
    for (const auto& [group, sample] : waits) in_use.push_back(sample.thread);
  }
  processes_.recycle_ids(in_use);
}

}  // namespace prof
