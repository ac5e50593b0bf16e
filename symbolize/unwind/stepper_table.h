#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/base/flat_map.h"
#include "symbolize/unwind/frame_stepper.h"

namespace prof {

struct OpenedModule {
  Module description;
  std::unique_ptr<FrameStepper> stepper;
};

// Reads the unwind tables of one kind of module. It gives nothing for a module of another kind, or one too damaged.
using ModuleOpener = std::function<std::optional<OpenedModule>(ModuleSource&)>;

// The steppers that a walker has to choose from.
struct StepperChoices {
  std::vector<ModuleOpener> openers;  // tried in this order
  // For what no opener takes: generated code, code in no file, and files that cannot be read.
  std::unique_ptr<FrameStepper> fallback;
  // What a file that cannot be read is taken for. It has no identity, which the search for its names reports.
  ModuleOrigin unreadable_origin;
  // Called before a module is first read, so that it can be copied. It may be empty.
  std::function<void(ModuleSource&)> protect;
};

// Chooses each module's stepper when a frame first needs it. Each ModuleSource must live until it is forgotten.
class StepperTable {
 public:
  explicit StepperTable(StepperChoices choices) : choices_(std::move(choices)) {}

  // The source is null for code in no file.
  FrameStepper& stepper_of(ModuleSource* source) {
    const auto known = steppers_.find(key_of(source));
    return known != steppers_.end() ? *known->second : open(source);
  }

  const Module& describe(ModuleSource& source);
  // Null if no frame has needed it.
  FrameStepper* opened_stepper_of(const ModuleSource& source) const {
    const auto known = steppers_.find(key_of(&source));
    return known != steppers_.end() ? known->second : nullptr;
  }

  // See Unwinder::forget.
  bool forget(const ModuleSource& source);

  void add_caveat(std::string text) { caveats_.push_back(std::move(text)); }
  std::vector<std::string> take_caveats() { return std::exchange(caveats_, {}); }

 private:
  static std::uint64_t key_of(const ModuleSource* source) { return reinterpret_cast<std::uintptr_t>(source); }
  FrameStepper& open(ModuleSource* source);
  OpenedModule try_openers(ModuleSource& source) const;

  StepperChoices choices_;
  std::map<const ModuleSource*, OpenedModule> modules_;  // one that has no stepper of its own uses the fallback
  FlatMap<std::uint64_t, FrameStepper*> steppers_;       // looked up whenever a stack passes into another module
  std::vector<std::string> caveats_;
};

}  // namespace prof
