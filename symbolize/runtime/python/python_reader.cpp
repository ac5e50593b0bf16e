#include "symbolize/runtime/python/python_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "core/base/text/file_name.h"
#include "core/base/text/letters.h"
#include "symbolize/runtime/python/python_frames.h"

namespace prof {
namespace {

constexpr std::size_t most_states = 100'000;           // a list that other threads are changing can seem to have no end
constexpr std::size_t smallest_full_copy = 128 << 10;  // a shorter copy of a stack was not cut by its sampler

bool is_named_for_python(std::string_view path) {
  const std::string name = lower_case(file_name_of(path));
  return name.starts_with("python") || name.starts_with("libpython");
}

// False only if the thread is surely not in that code, at any depth that was copied.
bool may_be_in(const ThreadSnapshot& thread, AddressRange code) {
  if (code.contains(thread.instruction_pointer())) return true;
  const StackReader stack = thread.stack_reader();
  for (std::uint64_t slot = thread.stack_pointer(); const std::optional<std::uint64_t> word = stack.read(slot);
       slot += thread.arch.word_size) {
    if (code.contains(*word)) return true;
  }
  return false;
}

// One interpreter's library, and which of its PyThreadStates each thread had last.
class PythonLibrary {
 public:
  explicit PythonLibrary(const PythonRuntime& runtime) : runtime_(runtime) {}

  // Throws Error for frames that are half-built.
  std::vector<InterpreterRun> runs_of(Tid tid, RemoteMemory& memory) {
    const PythonLayout& layout = runtime_.layout;
    PythonFrames frames(memory, runtime_);
    const std::uint64_t first = memory.word(runtime_.state + layout.first_interpreter);
    if (first == 0) return {};  // it has not been initialised yet

    // With subinterpreters, a thread can have a state in each.
    const auto last = last_states_.find(tid);
    if (last != last_states_.end() && memory.word(first + layout.interpreter.next) == 0) {
      try {
        const bool is_its_own =
            id_of(last->second, memory) == tid && memory.word(last->second + layout.thread.interpreter) == first;
        if (auto runs = is_its_own ? frames.runs_of(last->second) : std::vector<InterpreterRun>{}; !runs.empty())
          return runs;
      } catch (const Error&) {
        last_states_.erase(last);  // a thread that calls back into Python can get a new state each time
      }
    }

    std::vector<InterpreterRun> runs;
    for (const std::uint64_t state : states_of(tid, first, memory)) {
      std::ranges::move(frames.runs_of(state), std::back_inserter(runs));
      last_states_[tid] = state;
    }
    return runs;
  }

 private:
  Tid id_of(std::uint64_t state, RemoteMemory& memory) const {
    return Tid{memory.fixed<std::uint32_t>(state + runtime_.layout.thread.native_id)};
  }

  std::vector<std::uint64_t> states_of(Tid tid, std::uint64_t interpreter, RemoteMemory& memory) const {
    const PythonLayout& layout = runtime_.layout;
    std::vector<std::uint64_t> states;
    std::size_t steps = 0;
    const auto follow = [&](std::uint64_t link) {
      if (++steps > most_states) throw Error("Python's threads are being changed");
      return memory.word(link);
    };
    for (; interpreter != 0; interpreter = follow(interpreter + layout.interpreter.next)) {
      for (std::uint64_t state = follow(interpreter + layout.interpreter.first_thread); state != 0;
           state = follow(state + layout.thread.next)) {
        if (id_of(state, memory) == tid) states.push_back(state);
      }
    }
    return states;
  }

  PythonRuntime runtime_;
  std::map<Tid, std::uint64_t> last_states_;
};

class PythonReader final : public InterpreterReader {
 public:
  void set_binaries(std::span<const Binary> binaries) override {
    const std::lock_guard lock(mutex_);
    std::vector<Candidate> candidates;
    for (const Binary& binary : binaries) {
      if (binary.path != binaries.front().path && !is_named_for_python(binary.path)) continue;
      // A file can have several segments of code, as one that BOLT has rewritten does.
      if (!candidates.empty() && candidates.back().binary.headers == binary.headers) {
        candidates.back().binary.code.end = binary.code.end;
      } else {
        candidates.push_back({binary});
      }
    }
    for (Candidate& candidate : candidates) {
      const auto known = std::ranges::find(candidates_, candidate.binary, &Candidate::binary);
      if (known != candidates_.end()) candidate = *known;
    }
    candidates_ = std::move(candidates);
  }

  InterpreterStack read(const ThreadAccess& thread, const ThreadSnapshot& snapshot) override {
    const std::lock_guard lock(mutex_);
    RemoteMemory memory(thread.read);
    InterpreterStack stack;
    for (Candidate& candidate : candidates_) {
      // A binary is looked at only once its code runs, as until then it may be half loaded.
      const bool may_be_beyond_copy = candidate.library && snapshot.stack.size() >= smallest_full_copy;
      if (candidate.is_ruled_out() || !(may_be_beyond_copy || may_be_in(snapshot, candidate.binary.code))) continue;
      if (snapshot.arch.is_32_bit()) {
        if (is_named_for_python(candidate.binary.path))
          stack.problem = "32-bit Python has only native frames; --python reads 64-bit interpreters";
        continue;
      }
      try {
        if (!candidate.is_examined) examine(candidate, memory);
        if (!candidate.problem.empty()) stack.problem = candidate.problem;
        if (candidate.library)
          std::ranges::move(candidate.library->runs_of(thread.own_id, memory), std::back_inserter(stack.runs));
      } catch (const Error&) {
        if (candidate.library) return {.is_half_built = true};
      }
    }
    std::ranges::stable_sort(stack.runs, {}, &InterpreterRun::anchor);
    return stack;
  }

 private:
  struct Candidate {
    Binary binary;
    bool is_examined = false;
    std::optional<PythonLibrary> library;
    std::string problem;

    bool is_ruled_out() const { return is_examined && !library && problem.empty(); }
  };

  static void examine(Candidate& candidate, RemoteMemory& memory) {
    const FoundPython found = find_python(memory, candidate.binary.headers);
    candidate.is_examined = true;
    if (const auto* runtime = std::get_if<PythonRuntime>(&found)) candidate.library.emplace(*runtime);
    if (const auto* unsupported = std::get_if<UnsupportedPython>(&found)) {
      candidate.problem =
          fmt::format("the Python of {} is {}, so it has only native frames; --python reads 3.11 to 3.14",
                      file_name_of(candidate.binary.path), unsupported->version);
    }
  }

  std::mutex mutex_;
  std::vector<Candidate> candidates_;
};

}  // namespace

std::shared_ptr<InterpreterReader> make_python_reader() { return std::make_shared<PythonReader>(); }

}  // namespace prof
