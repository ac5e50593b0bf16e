#include "symbolize/unwind/stepper_table.h"

namespace prof {

const Module& StepperTable::describe(ModuleSource& source) {
  stepper_of(&source);
  return modules_.at(&source).description;
}

bool StepperTable::forget(const ModuleSource& source) {
  if (const FrameStepper* stepper = opened_stepper_of(source); stepper && !stepper->can_be_reopened()) return false;
  steppers_.erase(key_of(&source));
  modules_.erase(&source);
  return true;
}

FrameStepper& StepperTable::open(ModuleSource* source) {
  FrameStepper* stepper = choices_.fallback.get();
  if (source) {
    const OpenedModule& module = modules_[source] = try_openers(*source);
    if (module.stepper) stepper = module.stepper.get();
  }
  steppers_[key_of(source)] = stepper;
  return *stepper;
}

OpenedModule StepperTable::try_openers(ModuleSource& source) const {
  if (choices_.protect) choices_.protect(source);
  for (const ModuleOpener& opener : choices_.openers) {
    if (std::optional<OpenedModule> module = opener(source)) return std::move(*module);
  }
  return {.description = {choices_.unreadable_origin, source.path()}};
}

}  // namespace prof
