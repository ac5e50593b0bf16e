#pragma once

#include <string_view>
#include <vector>

#include "core/query/functions.h"

// What a typed name means in one recording. Nothing, if it matches nothing.
namespace prof {

// By label, or else as match_module says.
std::vector<ModuleId> modules_named(std::string_view typed, const Profile& profile);

// In those modules: by label, or else as match_function says of a function's name or of one folded with it.
// MODULE!NAME, FILE:NAME and the marks of another recording's labels narrow the choice.
std::vector<FunctionId> functions_named(std::string_view typed, const Functions& functions,
                                        const Table<ModuleId, bool>& modules);

}  // namespace prof
