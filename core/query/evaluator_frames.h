#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/profile/profile.h"

namespace prof {

// Takes out of each stack with Python frames the interpreter's functions that only run bytecode or pass a call on, and
// those that have no name. Their time goes to the Python function that they serve. They stay where they would otherwise
// add to the own time of other native code, and in an interpreter that one of `typed_modules` asks for.
void fold_evaluator_frames(Profile& profile, const std::vector<std::string>& typed_modules);

// What to tell of a recording that has been named: that it could have had Python frames, or that it has none though
// they were asked for.
std::optional<std::string> python_note(const Profile& profile, bool was_asked_for);

}  // namespace prof
