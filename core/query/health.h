#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/query/selection.h"

// What a reader must know before trusting a recording's figures.
namespace prof {

// Samples for each second of the time that the selection measures; 0 if it measures an event.
double achieved_rate_hz(const Selection& selection);

struct ModuleShare {
  ModuleId module{};
  double share = 0;  // of all samples' time, with the module innermost
  double share_on_stack = 0;
};
// Of the whole recording, by falling share.
std::vector<ModuleShare> module_shares(const Profile& profile);

SymbolStatus status_of(const Profile& profile, ModuleId module);
std::string_view status_name(SymbolStatus status);

// One line about the modules with real time that lack names or, unless they are the system's, lines.
std::optional<std::string> symbol_warning(const Profile& profile, const std::map<ModuleId, Nanoseconds>& times);
// The same for the modules that a selection shows.
std::optional<std::string> symbol_warning(const Selection& selection);

// A sentence that suggests --just-my-code, if much of the time is in rows that it would charge to the user's code.
std::optional<std::string> library_code_note(const Selection& selection);

// Sentences about unseen time, lost samples, cut stacks, and the like.
std::vector<std::string> health_notes(const Selection& selection);
// Those of them that say which calls --slower-than chose and which it may lack, and what to know of the --event. They
// are for output that has no heading.
std::vector<std::string> filter_notes(const Selection& selection);

}  // namespace prof
