#pragma once

#include <deque>
#include <vector>

#include "core/query/events.h"
#include "core/query/selection.h"

namespace prof {

// For formats that hold several values side by side: a selection, and the same filter applied to whatever else the
// recording sampled. Their functions and places have the same IDs.
class EveryQuantity {
 public:
  explicit EveryQuantity(const Selection& chosen) {
    const Profile& profile = chosen.profile();
    const auto add = [&](const std::string& event) {
      selections_.push_back(event == chosen.quantity().event
                                ? &chosen
                                : &others_.emplace_back(profile, chosen.filter().with_event(event)));
    };
    add("");
    for (const MetricId event : event_ids(profile)) add(profile.metrics[event].name);
  }

  // Time first, and then the events.
  const std::vector<const Selection*>& selections() const { return selections_; }

  // The doubts about the events that were not chosen. Those about the chosen one are among the filter's notes.
  void add_notes(std::vector<std::string>& notes) const {
    for (const Selection& other : others_) {
      if (const std::optional<MetricId> event = other.resolved().event) {
        for (std::string& note : event_notes(other.profile(), event_total(other.profile(), *event)))
          notes.push_back(std::move(note));
      }
    }
  }

 private:
  std::deque<Selection> others_;
  std::vector<const Selection*> selections_;
};

}  // namespace prof
