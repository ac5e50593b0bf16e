#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include "core/query/call_tree.h"
#include "core/query/coverage.h"
#include "core/query/cut_reasons.h"
#include "core/query/events.h"
#include "core/query/health.h"
#include "core/query/hotspots.h"
#include "core/report/labels.h"
#include "core/report/view.h"

namespace prof {
namespace {

struct Section {
  const char* name;
  const char* title;
  GroupKeys keys;
  std::vector<Hotspot> rows;
  std::size_t left_out = 0;
};

std::vector<Section> sections_of(const Selection& selection, std::size_t limit) {
  std::vector<Section> sections{{"process", "Process", {.process = true}},
                                {"thread", "Thread", {.thread = true}},
                                {"module", "Module", {.module = true}},
                                {"function", "Function", by_function}};
  for (Section& section : sections) {
    section.rows = hotspots(selection, section.keys);
    section.left_out = section.rows.size() - std::min(section.rows.size(), limit);
    section.rows.resize(section.rows.size() - section.left_out);
  }
  return sections;
}

std::vector<Hotspot> hottest_path(const Selection& selection) {
  const CallTree tree = call_tree(selection, CallTree::Direction::TopDown);
  std::vector<Hotspot> path;
  for (const std::uint32_t index : tree.hottest_path()) {
    if (tree.nodes[index].code.function) path.push_back({tree.nodes[index].code, {}, tree.nodes[index].times});
  }
  return path;
}

std::vector<std::string> modules_without_names(const Profile& profile) {
  std::vector<std::string> names;
  for (const ModuleShare& entry : module_shares(profile)) {
    const SymbolStatus status = status_of(profile, entry.module);
    if (status > SymbolStatus::NamesOnly && profile.modules[entry.module].can_have_names())
      names.push_back(fmt::format("{} ({})", profile.modules[entry.module].name(), status_name(status)));
  }
  return names;
}

std::string started(const Profile& profile) {
  constexpr std::int64_t year_3000 = 32'503'680'000;
  const auto time = static_cast<std::time_t>(std::clamp<std::int64_t>(profile.info.started_unix_seconds, 0, year_3000));
  return fmt::format("{:%Y-%m-%d %H:%M:%S} UTC", fmt::gmtime(time));
}

const char* system_name(const Profile& profile) { return profile.info.system == System::Linux ? "Linux" : "Windows"; }

std::string health_text(const Selection& selection, const TextStyle& style) {
  const Profile& profile = selection.profile();
  std::string text = paragraph("Health", style, Tone::Bold);
  const auto add = [&](std::string_view name, const std::string& value) {
    text += paragraph(fmt::format("  {:<15}{}", name, value), style);
  };
  const auto of_samples = [&](std::uint64_t count) {
    return fmt::format("{} ({:.1f}%)", count,
                       100.0 * static_cast<double>(count) /
                           static_cast<double>(std::max<std::uint64_t>(selection.total().samples, 1)));
  };
  const bool is_time = selection.quantity().is_time();
  if (is_time)
    add("Rate", fmt::format("{:.0f} Hz achieved, {} asked for", achieved_rate_hz(selection), profile.info.rate_hz));
  for (const MetricId id : event_ids(profile)) {
    const Metric& event = profile.metrics[id];
    add("Event",
        fmt::format("{}, {}", event.name,
                    event.period ? "one sample in " + grouped_digits(*event.period) : "with a period that varies"));
  }
  if (const std::optional<CpuTime>& clock = profile.totals.cpu_clock; clock && is_time) {
    add("CPU clock",
        fmt::format("{:.3f} s, of which {:.3f} s in the system; {:.3f} s sampled", to_seconds(clock->total()),
                    to_seconds(clock->system), selection.whole_recording().sampled_seconds()));
  }
  add("Lost samples",
      std::to_string(profile.totals.lost_samples) +
          (event_ids(profile).empty() ? "" : fmt::format(" of time, {} of events", profile.totals.lost_event_samples)));
  add("Cut stacks", of_samples(selection.truncated_samples()));
  for (const auto& [reason, samples] : selection.cut_reasons()) {
    const CutExplanation why = explain_cut(reason, profile.info);
    add("", fmt::format("{}: {}; {}", samples, why.cause, why.cure));
  }
  if (selection.joined_samples() > 0)
    add("Joined stacks",
        of_samples(selection.joined_samples()) + ", whose outer callers are inferred; --no-join shows them as cut");
  if (selection.inferred_samples() > 0) {
    add("Inferred",
        of_samples(selection.inferred_samples()) +
            " stacks pass through code with no unwind tables, whose callers were worked out from that code");
  }
  const std::vector<std::string> unnamed = modules_without_names(profile);
  add("Lacking names",
      unnamed.empty() ? "no module" : fmt::format("{}; `prof symbols` says why", fmt::join(unnamed, ", ")));
  for (const std::string& note : profile.totals.notes) add("Note", note);
  return text;
}

std::string text_of(const Selection& selection, const ViewOptions& options, const std::vector<Section>& sections) {
  const Profile& profile = selection.profile();
  const Labels labels(selection, options.style.full_names);
  const auto cell = [&](const Cost& cost) {
    return share_cell(selection.quantity(), cost.value, selection.total().value);
  };
  const std::string paused = profile.totals.paused > Nanoseconds{}
                                 ? fmt::format(", {:.3f} s of it paused", to_seconds(profile.totals.paused))
                                 : "";
  std::string text =
      paragraph(fmt::format("Recorded {} on {} for {:.3f} s{}, from {}, with the {} sampler", target_of(profile),
                            system_name(profile), to_seconds(profile.totals.duration), paused, started(profile),
                            profile.info.sampler),
                options.style);
  text += heading(selection, options.style, EventsShown::All);

  const auto name_of = [&](const Hotspot& row, const GroupKeys& keys) {
    if (row.task.thread) return fmt::format("{} of {}", labels.task(row.task), labels.process(*row.task.process));
    if (!keys.function) return keys.module ? labels.module(row.code.module) : labels.task(row.task);
    const std::string module = labels.module_unless_sole(row.code.module);
    return labels.code(row.code, keys) + (module.empty() ? "" : fmt::format("  ({})", module));
  };
  const auto add_table = [&](const char* title, const GroupKeys& keys, const std::vector<Hotspot>& rows,
                             std::size_t left_out) {
    std::vector<TextTable::Column> columns{
        {selection.hides_frames() ? "Self+External" : "Self"}, {"Total"}, {"Waiting"}, {title, TextTable::Kind::Name}};
    const auto without_unused = [&](auto cells) {
      if (!selection.has_waiting()) cells.erase(cells.begin() + 2);
      if (!keys.has_code()) cells.erase(cells.begin());
      return cells;
    };
    TextTable table(without_unused(columns));
    for (const Hotspot& row : rows) {
      table.add(without_unused(std::vector{cell(row.times.own()), cell(row.times.total),
                                           seconds_cell(row.times.total.waiting_beside), name_of(row, keys)}));
    }
    if (left_out > 0) table.add_line(fmt::format("  ... and {} more", left_out));
    text += table.render(options.style) + '\n';
  };
  for (const Section& section : sections) add_table(section.title, section.keys, section.rows, section.left_out);

  // Only its inner end is of interest.
  std::vector<Hotspot> path = hottest_path(selection);
  const std::size_t outer = path.size() - std::min(path.size(), options.limit.value_or(12));
  path.erase(path.begin(), path.begin() + static_cast<std::ptrdiff_t>(outer));
  const std::string title =
      outer > 0 ? fmt::format("Hottest path, after its first {}", counted(outer, "frame")) : "Hottest path";
  add_table(title.c_str(), by_function, path, 0);
  return text + health_text(selection, options.style);
}

}  // namespace

std::string summary_view(const Selection& selection, const ViewOptions& options) {
  std::vector<Section> sections = sections_of(selection, options.limit.value_or(10));
  if (options.format == Format::Text) return text_of(selection, options, sections);

  sections.push_back({"hottest_path", "", by_function, hottest_path(selection)});
  std::vector<Record> rows;
  std::size_t left_out = 0;
  for (const Section& section : sections) {
    left_out += section.left_out;
    for (const Hotspot& row : section.rows) {
      Record& record = rows.emplace_back(Record{{"section", std::string(section.name)}});
      add_task_fields(record, selection, row.task);
      add_code_fields(record, selection, row.code, section.keys);
      add_time_fields(record, selection, row.times);
    }
  }
  const Profile& profile = selection.profile();
  Record facts{
      {"target", target_of(profile)},
      {"system", std::string(system_name(profile))},
      {"sampler", profile.info.sampler},
      {"started", started(profile)},
      {"duration_seconds", to_seconds(profile.totals.duration)},
      {"paused_seconds", to_seconds(profile.totals.paused)},
      {"requested_rate_hz", count_value(profile.info.rate_hz)},
      {"system_seconds", profile.totals.cpu_clock ? Value(to_seconds(profile.totals.cpu_clock->system)) : Value()},
      {"modules_without_names", modules_without_names(profile)},
      {"notes", profile.totals.notes}};
  if (options.format == Format::Csv) {
    Record& health = rows.emplace_back(Record{{"section", std::string("recording")},
                                              {"rate_hz", achieved_rate_hz(selection)},
                                              {"lost_samples", count_value(profile.totals.lost_samples)},
                                              {"truncated_samples", count_value(selection.truncated_samples())}});
    health.insert(health.end(), facts.begin(), facts.end());
    health.push_back({"unseen_seconds", to_seconds(unseen_time(selection))});
  }
  return data_of(selection, options.format, rows, left_out, std::move(facts));
}

}  // namespace prof
