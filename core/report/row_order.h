#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "core/base/text/letters.h"
#include "core/query/cost.h"
#include "core/report/view.h"

namespace prof {

// Orders rows as --sort says, by their Times, their calls or their names. Equals keep their order.
template <class Row, class TimesOf, class CallsOf, class NameOf>
void sort_rows(std::vector<Row>& rows, SortKey key, const TimesOf& times_of, const CallsOf& calls_of,
               const NameOf& name_of) {
  const auto falling = [&](const auto& rank) { std::ranges::stable_sort(rows, std::greater(), rank); };
  switch (key) {
    case SortKey::Self:
      // The waiting that a row shows as its own includes the External part.
      return falling(
          [&](const Row& row) { return times_of(row).self.value + times_of(row).own().waiting_beside.count(); });
    case SortKey::Total:
      return falling([&](const Row& row) { return times_of(row).total.with_waiting(); });
    case SortKey::Calls:
      return falling(calls_of);
    case SortKey::Name:
      break;
  }
  std::vector<std::pair<std::string, Row>> named;
  named.reserve(rows.size());
  for (Row& row : rows) named.emplace_back(lower_case(name_of(row)), row);
  std::ranges::stable_sort(named, {}, &std::pair<std::string, Row>::first);
  std::ranges::transform(named, rows.begin(), &std::pair<std::string, Row>::second);
}

}  // namespace prof
