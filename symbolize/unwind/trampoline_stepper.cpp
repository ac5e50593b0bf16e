#include "symbolize/unwind/trampoline_stepper.h"

#include <fstream>

#include "core/base/text/path.h"
#include "symbolize/runtime/perf_map.h"
#include "symbolize/unwind/frame_pointer_stepper.h"
#include "symbolize/unwind/walk.h"

namespace prof {
namespace {

constexpr std::string_view python_prefix = "py::";

class TrampolineStepper final : public FrameStepper {
 public:
  explicit TrampolineStepper(ModuleSource& source) : source_(source) {}

  Step step(Walk& walk, UnwoundFrame& frame) override {
    const FrameRegisters own = walk.registers();
    if (!is_trampoline(own.lookup_address())) return frame_pointers_.step(walk, frame);
    // It moves the stack pointer by one word, to align it for its call. Some builds do that by pushing rbp.
    const std::uint64_t alignment = walk.arch().stack_alignment;
    const std::uint64_t caller_sp = (own.sp + alignment) / alignment * alignment;
    const std::optional<std::uint64_t> return_address = walk.stack().read(caller_sp - walk.arch().word_size);
    if (!return_address) return Step::Failed;
    walk.move_to({*return_address, caller_sp, own.fp == own.sp ? walk.stack().read(own.sp) : own.fp, true});
    return Step::ToCaller;
  }

 private:
  bool is_trampoline(std::uint64_t address) {
    if (is_other_runtime_) return false;
    if (const auto known = verdicts_.find(address); known != verdicts_.end()) return known->second;
    read_new_lines();
    const auto after = ends_.upper_bound(address);
    return verdicts_[address] = after != ends_.begin() && address < std::prev(after)->second;
  }

  void read_new_lines() {
    std::ifstream file(to_native_path(source_.readable_path()), std::ios::binary);
    file.seekg(read_size_);
    // The last line may be half written.
    for (std::string line; !is_other_runtime_ && std::getline(file, line) && !file.eof(); read_size_ = file.tellg()) {
      for (const SymbolTable::Entry& entry : jit_symbols(line)) {
        if (entry.name.starts_with(python_prefix)) ends_[entry.start] = entry.start + entry.size;
      }
      is_other_runtime_ = ends_.empty();
    }
  }

  ModuleSource& source_;
  FramePointerStepper frame_pointers_;
  std::streamoff read_size_ = 0;
  bool is_other_runtime_ = false;
  std::map<std::uint64_t, std::uint64_t> ends_;  // of each trampoline, by its start
  FlatMap<std::uint64_t, bool> verdicts_;
};

}  // namespace

ModuleOpener trampoline_opener() {
  return [](ModuleSource& source) -> std::optional<OpenedModule> {
    std::optional<Module> module = source.description();
    if (!module || module->kind() != ModuleKind::Jit) return std::nullopt;
    return OpenedModule{std::move(*module), std::make_unique<TrampolineStepper>(source)};
  };
}

}  // namespace prof
