#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "core/base/error.h"
#include "core/base/text/duration.h"
#include "core/base/text/letters.h"
#include "core/base/text/printable.h"
#include "core/export/firefox/shared_tables.h"
#include "core/export/formats.h"
#include "core/export/time_range.h"
#include "core/query/health.h"
#include "core/report/view.h"

// The Firefox Profiler's "processed profile" format.
namespace prof {
namespace firefox {
namespace {

// The viewer upgrades a file of any earlier version than its own, so these need not follow it.
constexpr int processed_format_version = 62;
constexpr int gecko_format_version = 33;

constexpr const char* call_marker_type = "TimedCall";

// Which of a function's calls have markers.
std::string kept_calls_text(const TimedFunction& function) {
  if (function.kept_calls >= function.timed_calls) return fmt::format("all {} timed calls", function.timed_calls);
  return fmt::format("the slowest {} of {} timed calls, with all that took over {}", function.kept_calls,
                     function.timed_calls, duration_text(rounded_up(function.lowest_threshold)));
}

Json call_marker_schema() {
  const auto field = [](const char* key, const char* label, const char* format) {
    return Json{{"key", key}, {"label", label}, {"format", format}};
  };
  return {
      {"name", call_marker_type},
      {"description", "One call, from its entry to its exit. A recording keeps only each function's slowest calls."},
      {"display", Json::array({"marker-chart", "marker-table", "timeline-overview"})},
      {"chartLabel", "{marker.data.latency}"},
      {"tableLabel", "{marker.data.latency} in {marker.data.module}"},
      {"fields", Json::array({field("latency", "Without the probes' cost", "duration"),
                              field("module", "Module", "unique-string"),
                              field("kept", "The recording keeps", "unique-string")})}};
}

// The viewer tells processes and threads apart by their IDs alone, so a later holder of 42 is "42.1".
class UniqueIds {
 public:
  std::string next(std::uint32_t id) {
    const int earlier = holders_[id]++;
    return earlier == 0 ? std::to_string(id) : fmt::format("{}.{}", id, earlier);
  }

 private:
  std::map<std::uint32_t, int> holders_;
};

class ProfileWriter {
 public:
  ProfileWriter(const Selection& selection, const std::vector<Track>& tracks)
      : selection_(selection),
        profile_(selection.profile()),
        tracks_(tracks),
        labels_(selection, false),
        tables_(selection) {
    for (const TimedFunction& function : selection.slow_calls().functions)
      kept_calls_[function.function] = kept_calls_text(function);
    for (const Track& track : tracks) add_to_process(track);
  }

  Json write() && {
    Json profile{{"meta", meta()}, {"threads", Json::array()}};
    for (const Track& track : tracks_) profile["threads"].push_back(thread(track));
    std::move(tables_).move_into(profile);
    return profile;
  }

 private:
  struct ShownProcess {
    std::string id;
    std::string name;
    const Track* main_track = nullptr;
  };

  std::optional<ProcessId> process_of(const Track& track) const {
    return track.thread ? std::optional(profile_.threads[*track.thread].process) : std::nullopt;
  }

  // The viewer heads a process with its main thread. Where that is not known or not shown, the first stands in.
  void add_to_process(const Track& track) {
    const std::optional<ProcessId> id = process_of(track);
    const Process process = id ? profile_.processes[*id] : Process{.name = "[unknown]"};
    const auto [entry, is_new] = processes_.try_emplace(id);
    if (is_new) entry->second = {process_ids_.next(number(process.pid)), printable(process.name), &track};
    if (number(track.tid) == number(process.pid)) entry->second.main_track = &track;
  }

  Json thread(const Track& track) {
    const ShownProcess& process = processes_.at(process_of(track));
    const std::string name = track.thread ? labels_.thread(*track.thread) : fmt::format("thread {}", number(track.tid));
    Json thread{{"name", printable(name)},
                {"tid", thread_ids_.next(number(track.tid))},
                {"pid", process.id},
                {"processName", process.name},
                {"isMainThread", process.main_track == &track},
                {"showMarkersInTimeline", !track.calls.empty()},
                {"processType", "default"},
                {"processStartupTime", 0},
                {"processShutdownTime", nullptr},
                {"registerTime", 0},
                {"unregisterTime", nullptr},
                {"pausedRanges", Json::array()}};
    thread["samples"] = selection_.quantity().is_time() ? samples(track.slices) : event_samples(track.slices);
    thread["markers"] = markers(track.calls);
    return thread;
  }

  // Weights are milliseconds, as samples differ in weight. A sample's CPU delta is the time used since the one before.
  Json samples(const std::vector<Slice>& slices) {
    Columns table{"time", "stack", "weight", "threadCPUDelta"};
    Nanoseconds cpu_used{};
    for (auto slice = slices.begin(); slice != slices.end(); ++slice) {
      table.add(milliseconds(slice->start), tables_.stack(*slice), milliseconds(slice->length), cpu_used.count());
      cpu_used = slice->is_waiting ? Nanoseconds{} : slice->length;
      // An empty sample keeps the viewer from drawing this one across a gap.
      const auto next = std::next(slice);
      if (next == slices.end() || next->start - slice->end() > profile_.info.period())
        table.add(milliseconds(slice->end()), nullptr, 0, std::exchange(cpu_used, {}).count());
    }
    Json samples = std::move(table).to_json();
    samples["weightType"] = "tracing-ms";
    return samples;
  }

  // The viewer has no unit for events, and shows their weights as numbers of samples.
  Json event_samples(const std::vector<Slice>& slices) {
    Columns table{"time", "stack", "weight"};
    for (const Slice& slice : slices) table.add(milliseconds(slice.start), tables_.stack(slice), slice.events);
    Json samples = std::move(table).to_json();
    samples["weightType"] = "samples";
    return samples;
  }

  Json markers(const std::vector<SlowCall>& calls) {
    constexpr int interval_phase = 1;
    Columns table{"name", "startTime", "endTime", "phase", "category", "data"};
    for (const SlowCall& call : calls) {
      Json data{{"type", call_marker_type},
                {"latency", milliseconds(call.duration)},
                {"module", tables_.string(labels_.module(selection_.functions()[call.function].module))},
                {"kept", tables_.string(kept_calls_.at(call.function))}};
      table.add(tables_.string(labels_.function(call.function)), milliseconds(call.start), milliseconds(call.end()),
                interval_phase, tables_.category_of(call.function), std::move(data));
    }
    return std::move(table).to_json();
  }

  // The viewer leaves out what starts at or after the end, and the last samples can be dated just after the
  // recording's.
  TimeRange shown_range() const {
    constexpr std::chrono::microseconds margin(1);
    TimeRange range = chosen_range(selection_);
    for (const Track& track : tracks_) {
      if (!track.slices.empty()) range.to = std::max(range.to, track.slices.back().start + margin);
      if (!track.calls.empty()) range.to = std::max(range.to, track.calls.back().start + margin);
    }
    return range;
  }

  // By itself the viewer would choose by CPU time, and so hide a thread that only waits, or has a rare slow call.
  std::vector<std::size_t> first_tracks() const {
    constexpr std::size_t most = 15;  // the viewer's own limit
    std::vector<std::size_t> order(tracks_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](std::size_t index) {
      const Track& track = tracks_[index];
      return std::tuple(!track.calls.empty(), track.cost.value, track.cost.waiting_beside);
    });
    order.resize(std::min(order.size(), most));
    return order;
  }

  // What a report has above its table. The viewer shows it in "Profile Info", under "Show more".
  Json heading_section() const {
    const auto entry = [](const char* label, std::string_view text) {
      return Json{{"label", label}, {"format", "string"}, {"value", printable(text)}};
    };
    Json entries = Json::array({entry("Shows", headline(selection_, TargetName::Whole))});
    for (const std::string& note : health_notes(selection_)) entries.push_back(entry("Note", note));
    return {{"label", "prof"}, {"entries", entries}};
  }

  Json meta() const {
    constexpr std::size_t title_columns = 60;
    const RecordingInfo& info = profile_.info;
    const TimeRange range = shown_range();
    const std::vector<std::size_t> visible = first_tracks();
    return {{"version", gecko_format_version},
            {"preprocessedProfileVersion", processed_format_version},
            {"product", cut_to_width(printable(target_of(profile_)), title_columns)},
            {"importedFrom", "prof"},
            {"oscpu", info.system == System::Windows ? "Windows" : "Linux"},
            {"startTime", 1000 * static_cast<double>(info.started_unix_seconds)},
            {"profilingStartTime", milliseconds(range.from)},
            {"profilingEndTime", milliseconds(range.to)},
            {"interval", milliseconds(info.period())},
            {"sampleUnits", {{"time", "ms"}, {"eventDelay", "ms"}, {"threadCPUDelta", "ns"}}},
            {"categories", categories(selection_)},
            {"markerSchema", Json::array({call_marker_schema()})},
            {"extra", Json::array({heading_section()})},
            {"initialVisibleThreads", visible},
            {"initialSelectedThreads", Json::array({visible.front()})},
            {"processType", 0},
            {"stackwalk", 1},
            // Otherwise the viewer would ask Mozilla's server for names, and replace these.
            {"symbolicated", true},
            {"symbolicationNotSupported", true},
            {"usesOnlyOneStackType", true},
            {"sourceCodeIsNotOnSearchfox", true}};
  }

  const Selection& selection_;
  const Profile& profile_;
  const std::vector<Track>& tracks_;
  Labels labels_;
  SharedTables tables_;
  std::map<FunctionId, std::string> kept_calls_;
  std::map<std::optional<ProcessId>, ShownProcess> processes_;
  UniqueIds process_ids_;
  UniqueIds thread_ids_;
};

std::vector<std::string> notes_of(const Selection& selection) {
  std::vector<std::string> notes;
  if (selection.total().waiting_beside > Nanoseconds{})
    notes.emplace_back("totals include waiting time, in frames named [waiting]; --time running leaves it out");
  if (!selection.quantity().is_time())
    notes.push_back(fmt::format("what the Firefox Profiler calls samples are {}", selection.quantity().event));
  std::uint64_t timed = 0;
  std::uint64_t kept = 0;
  for (const TimedFunction& function : selection.slow_calls().functions) {
    timed += function.timed_calls;
    kept += function.kept_calls;
  }
  // With --slower-than, the recording has every call that was asked for.
  if (kept < timed && !selection.filter().slower_than) {
    notes.push_back(fmt::format(
        "the recording keeps only the slowest {} of {} timed calls, so the markers do not show how often calls came",
        kept, timed));
  }
  return notes;
}

}  // namespace
}  // namespace firefox

Export to_firefox(const Selection& selection) {
  const std::vector<firefox::Track> tracks = firefox::tracks_of(selection);
  if (tracks.empty()) {
    throw Error("there is no sample or timed call to show, and the Firefox Profiler refuses an empty profile",
                "`prof report --view summary` shows what the recording has");
  }
  return {firefox::ProfileWriter(selection, tracks).write().dump() + '\n', firefox::notes_of(selection)};
}

}  // namespace prof
