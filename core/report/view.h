#pragma once

#include <optional>
#include <string>

#include "core/query/call_counts.h"
#include "core/query/grouping.h"
#include "core/report/document.h"
#include "core/report/text_table.h"

// The views of `prof report`, each in the file of its name, and what they share.
namespace prof {

enum class Format { Text, Csv, Json };

enum class SortKey { Self, Total, Calls, Name };

struct ViewOptions {
  Format format = Format::Text;
  TextStyle style;
  GroupKeys keys = by_function;
  std::optional<std::size_t> limit;
  std::optional<double> min_percent;  // trees leave out smaller branches; by default only text does, at 0.5
  bool all_functions = false;
  // If it is set, a view whose text can be huge gives it the start of that, in pieces, and returns only the rest.
  TextSink write_start;
  std::optional<SortKey> sort;  // in place of the view's own order
  bool shows_samples = false;   // in a column
};

std::string hotspots_view(const Selection& selection, const ViewOptions& options);
std::string top_down_view(const Selection& selection, const ViewOptions& options);
std::string bottom_up_view(const Selection& selection, const ViewOptions& options);
// Of the functions that the filter's `callers_of` names.
std::string callers_view(const Selection& selection, const ViewOptions& options);
std::string gprof_view(const Selection& selection, const ViewOptions& options);
std::string summary_view(const Selection& selection, const ViewOptions& options);
std::string calls_view(const Selection& selection, const ViewOptions& options);
std::string slow_view(const Selection& selection, const ViewOptions& options);

// What was recorded, in a few words.
std::string target_of(const Profile& profile);
// What the selection is, and its share of the recording. Where no filter gives it a name, it is called by the target's
// command line, which can be very long. The result is not yet printable.
enum class TargetName { Whole, Cut };
std::string headline(const Selection& selection, TargetName target_name);
// That, and then what to know before trusting the figures. It ends in a blank line.
// A view that has the figures of every event also says what to know of each.
enum class EventsShown { Chosen, All };
std::string heading(const Selection& selection, const TextStyle& style, EventsShown events = EventsShown::Chosen);

// The rows as CSV, or as JSON after the fields that all views have. `left_out` counts rows that are not among them.
std::string data_of(const Selection& selection, Format format, const std::vector<Record>& rows, std::size_t left_out,
                    Record more = {});
void write_data(const Selection& selection, Format format, const RowSource& rows, std::size_t left_out, Record more,
                const TextSink& write);
// With an event, the field of seconds is null, and that of events follows it.
void add_amount(Record& record, const Selection& selection, std::string_view seconds_field,
                std::string_view events_field, std::int64_t value);
void add_time_fields(Record& record, const Selection& selection, const Times& times);
void add_call_fields(Record& record, const MeasuredCalls& measured, std::optional<FunctionId> function, Format format);

// "1.234", and "1.234  41.0%"; a dash for none at all.
std::string seconds_cell(Nanoseconds time);
std::string amount_cell(const Quantity& quantity, std::int64_t value);
std::string share_cell(const Quantity& quantity, std::int64_t value, std::int64_t whole);
// With about four digits.
std::string microseconds_cell(double value);
// "1 sample", "2 samples".
std::string counted(std::uint64_t count, std::string_view noun);

}  // namespace prof
