#pragma once

#include <optional>
#include <string>

#include "core/base/error.h"
#include "core/query/selection.h"

// How much of what the processes did is in a recording, and why the rest is not.
namespace prof {

// CPU time of the chosen threads and times that no sample saw. A recording that has no entries for it, such as one of
// format 1.0, can tell it only for the whole recording.
Nanoseconds unseen_time(const Selection& selection);

// A sentence with that time and its causes, if it is over 5%.
std::optional<std::string> unseen_note(const Selection& selection);

// A sentence about the error of the percentages, if the samples are too few for them to mean much.
std::optional<std::string> few_samples_note(const Selection& selection);

// A sentence if a thread has more waiting than --from and --to leave room for. See WaitPools for why it can.
std::optional<std::string> excess_waiting_note(const Selection& selection);

// The cause and the next step, for a recording that has no samples. Its unseen time is given by cause.
Error why_no_samples(const Profile& profile, const std::map<UnseenCause, Nanoseconds>& unseen);

// Adds a profile's unseen time to the sums, and returns how many real samples it has.
std::uint64_t count_samples(const Profile& profile, std::map<UnseenCause, Nanoseconds>& unseen);

}  // namespace prof
