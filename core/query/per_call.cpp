#include "core/query/per_call.h"

#include <fmt/core.h>

#include "core/base/error.h"
#include "core/base/text/function_name.h"
#include "core/query/call_counts.h"

namespace prof {

Table<FunctionId, Times> times_while_counted(const Selection& selection) {
  if (selection.calls().functions().empty()) return Table<FunctionId, Times>(selection.functions().size());
  Filter filter = selection.filter();
  filter.keeps_uncounted = false;
  return times_by_function(Selection(selection.profile(), std::move(filter)));
}

Filter filter_per_call(Filter filter, const std::string& function) {
  filter.keeps_uncounted = false;
  if (filter.functions.empty()) filter.functions = {function};
  return filter;
}

std::uint64_t counted_calls_to(const std::string& function, const Selection& selection, const std::string& recording) {
  const MeasuredCalls& measured = selection.calls();
  std::uint64_t calls = 0;
  for (const FunctionId id : find_functions(function, selection.functions(), selection.resolved().chosen_modules)) {
    // A split-off part is entered from the function's own start, so its calls have been counted there already.
    if (!is_split_part(selection.functions()[id].name)) calls += measured.calls(id).value_or(0);
  }
  if (calls > 0) return calls;
  throw Error(fmt::format("'{}' has no counted calls to {}", recording, function),
              measured.is_all_blank()
                  ? measured.why_blank()
                  : how_to_get_counts(selection.profile(),
                                      "record with --count-calls MODULE, or give the amounts of work with --work N,M"));
}

}  // namespace prof
