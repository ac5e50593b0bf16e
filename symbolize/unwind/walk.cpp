#include "symbolize/unwind/walk.h"

#include "core/record/generated_code.h"
#include "symbolize/unwind/stepper_table.h"

namespace prof {

std::optional<Walk::Region> Walk::region_at(std::uint64_t address) const {
  if (const Mapping* mapping = space_.find(address)) {
    ModuleSource* source = mapping->source.get();
    FrameStepper& stepper = steppers_.stepper_of(source);
    return Region{{mapping->start, mapping->end}, source, &stepper, source ? stepper.load_bias(*mapping) : 0};
  }
  GeneratedCode* code = space_.generated_code();
  if (!code || !steppers_.stepper_of(code).has_code_at(address)) return std::nullopt;
  return Region{.source = code, .stepper = &steppers_.stepper_of(code)};
}

std::optional<Walk::Region> Walk::opened_region_at(std::uint64_t address) const {
  const Mapping* mapping = space_.find(address);
  FrameStepper* stepper = mapping && mapping->source ? steppers_.opened_stepper_of(*mapping->source) : nullptr;
  if (!stepper) return std::nullopt;
  return Region{{mapping->start, mapping->end}, mapping->source.get(), stepper, stepper->load_bias(*mapping)};
}

ReturnEvidence Walk::judge_return_address(std::uint64_t address) const {
  const std::optional<Region> region = region_at(address - 1);  // where the call would be
  return region ? region->stepper->judge_return_address(address - region->load_bias) : ReturnEvidence::None;
}

const NamedFrame* Walk::name_precompiled() const {
  GeneratedCode* code = space_.generated_code();
  return code ? steppers_.stepper_of(code).name_precompiled(*this) : nullptr;
}

void Walk::add_caveat(std::string text) const { steppers_.add_caveat(std::move(text)); }

}  // namespace prof
