#include "core/record/joining/stack_watch.h"

#include <algorithm>

namespace prof {
namespace {

constexpr std::size_t compared_frames = 4;
// Between two samples that are further apart, the thread may have been waiting somewhere else.
constexpr double most_periods_around_read = 2.5;
// Reads beyond these wait for a thread that has stopped running, or for a recorder that is far behind.
constexpr std::size_t most_waiting_reads = 12;
// A cut that is further than this above the deepest one is taken to be on another stack.
constexpr std::uint64_t largest_stack = 4 << 20;

}  // namespace

std::vector<UnwoundFrame> UnwoundSample::outermost_frames() const {
  const std::span<const UnwoundFrame> last = frames.last(std::min(frames.size(), compared_frames));
  return {last.begin(), last.end()};
}

StackWatch::Witness StackWatch::witness_of(const UnwoundSample& sample) {
  const ThreadSnapshot& snapshot = sample.snapshot;
  const bool is_on_other_stack = sample.cut->reason == CutReason::SignalStack;
  Witness witness{*sample.cut, is_on_other_stack ? sample.cut->stack_pointer : snapshot.stack_pointer(),
                  sample.outermost_frames()};
  const std::size_t word = snapshot.arch.word_size;
  for (const UnwoundFrame& frame : witness.outermost) {
    const std::uint64_t slot = frame.stack_pointer - word;
    const std::uint64_t offset = slot - snapshot.stack_pointer();
    if (is_on_other_stack || !frame.is_return_address || offset >= snapshot.stack.size()) continue;
    const std::string bytes = snapshot.stack.copy(offset, word);
    witness.return_slots.emplace_back(slot, StackReader(bytes, slot, word).read(slot).value_or(0));
  }
  return witness;
}

void StackWatch::see(const UnwoundSample& sample, Unwinder& unwinder) {
  std::optional<Witness> witness;
  if (sample.lacks_only_memory()) {
    witness = witness_of(sample);
    const std::uint64_t lowest =
        witness->return_slots.empty() ? witness->cut.stack_pointer : witness->return_slots.front().first;
    if (lowest - read_from_ > largest_stack) read_from_ = lowest;  // also when it is below
    last_cut_ = sample.time;
  }

  for (; !reads_.empty() && reads_.front().time < sample.time; reads_.pop_front()) {
    const Read& read = reads_.front();
    if (sample.time - last_sample_ > most_periods_around_read * period_) continue;
    evidence_.forget_before(read.time - 3 * CallerEvidence::reach);
    if (!sample.cut) {
      evidence_.add_look(sample.time, sample.frames);  // it needs no read
    } else if (witness && last_witness_) {
      evidence_.add_look(read.time, unwind_read(read, *last_witness_, *witness, sample, unwinder));
    } else {
      evidence_.add_look(read.time, {});
    }
  }
  last_sample_ = sample.time;
  last_witness_ = std::move(witness);
}

void StackWatch::read(const ReadLiveStack& read_live_stack, const TimeSource& time) {
  if (reads_.size() == most_waiting_reads) reads_.pop_back();
  Read read{time.now(), read_from_, read_live_stack(tid_, read_from_)};
  // If prof was held up, the samples around that time say nothing of the bytes.
  if (time.now() - read.time <= period_) reads_.push_back(std::move(read));
}

// The frames that the thread had both before and after the read, or none.
std::vector<UnwoundFrame> StackWatch::unwind_read(const Read& read, const Witness& before, const Witness& after,
                                                  const UnwoundSample& sample, Unwinder& unwinder) {
  const Arch& arch = sample.snapshot.arch;
  const StackReader memory(read.bytes, read.start, arch.word_size);
  for (const Witness* witness : {&before, &after}) {
    for (const auto& [slot, word] : witness->return_slots) {
      if (memory.read(slot) != word) return {};
    }
  }

  const Cut& deeper = before.cut.stack_pointer < after.cut.stack_pointer ? before.cut : after.cut;
  if (!memory.read(deeper.stack_pointer)) return {};
  ThreadSnapshot rest{.stack = read.bytes.substr(deeper.stack_pointer - read.start), .arch = arch};
  rest.registers[arch.instruction_pointer] = deeper.lookup_address;
  rest.registers[arch.stack_pointer] = deeper.stack_pointer;
  rest.registers[arch.frame_pointer] = deeper.frame_pointer.value_or(0);
  std::vector<UnwoundFrame> frames;
  if (unwinder.unwind(sample.space, rest, frames) != StackEnd::Root) return {};
  if (!find_outermost(before.outermost, frames) || !find_outermost(after.outermost, frames)) return {};

  const std::uint64_t in_use_from = std::max(before.in_use_from, after.in_use_from);
  std::erase_if(frames, [&](const UnwoundFrame& frame) { return frame.stack_pointer < in_use_from; });
  return frames;
}

}  // namespace prof
