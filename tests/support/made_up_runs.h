#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "core/query/runs.h"
#include "tests/support/profiles.h"

namespace prof::test {

// The two sides of a diff. The runs are called before1, before2, and so on.
class MadeUpRuns {
 public:
  MadeUpRuns(std::vector<Profile> before, std::vector<Profile> after)
      : profiles_{std::move(before), std::move(after)} {}

  Sides unselected() const {
    Sides sides;
    for (const std::size_t side : {0, 1}) {
      for (const Profile& profile : profiles_[side])
        sides[side].push_back({side_names[side] + std::to_string(sides[side].size() + 1), &profile});
    }
    return sides;
  }

  // The result lasts until the next call.
  const Sides& select(const Filter& filter = {}, const std::string& per_function = {}) const {
    return selected_.emplace(unselected(), filter, per_function).sides();
  }

 private:
  std::array<std::vector<Profile>, 2> profiles_;
  mutable std::optional<SelectedRuns> selected_;
};

}  // namespace prof::test
