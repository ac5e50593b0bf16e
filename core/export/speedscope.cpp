#include <fmt/ranges.h>

#include <map>

#include "core/export/formats.h"
#include "core/report/labels.h"
#include "core/report/view.h"

namespace prof {

Export to_speedscope(const Selection& selection) {
  const Profile& profile = selection.profile();
  const Functions& functions = selection.functions();
  std::vector<std::string> frames{R"({"name":"[truncated]"})"};
  Table<FunctionId, std::size_t> frame_of(functions.size());
  const auto frame = [&](FunctionId id) {
    if (frame_of[id] != 0) return frame_of[id];
    const Function& function = functions[id];
    Record record{{"name", function.name},
                  {"file", std::string(function.file.empty() ? functions.module_name(id) : function.file)}};
    if (function.symbol && function.symbol->line > 0) record.push_back({"line", count_value(function.symbol->line)});
    frames.push_back(to_compact_json(record));
    return frame_of[id] = frames.size() - 1;
  };

  struct Timeline {
    std::string stacks;
    std::vector<std::int64_t> weights;
    std::int64_t total = 0;
    StackId last{};
  };
  std::map<ThreadId, Timeline> timelines;
  Path path;
  for (const Sample& sample : profile.samples) {
    const std::optional<StackTotal> stack_total = selection.total_of(sample);
    if (!stack_total) continue;
    Timeline& timeline = timelines[sample.thread];
    const std::int64_t weight = stack_total->cost.with_waiting();
    timeline.total += weight;
    if (std::exchange(timeline.last, sample.stack) == sample.stack) {
      timeline.weights.back() += weight;
      continue;
    }
    selection.expand(*stack_total, Recursion::Whole, path);
    std::vector<std::size_t> stack(path.is_truncated ? 1 : 0);
    for (const Step& step : path.steps) stack.push_back(frame(step.function));
    for (const Step& step : path.callees) stack.push_back(frame(step.function));
    timeline.stacks += fmt::format("{}[{}]", timeline.weights.empty() ? "" : ",", fmt::join(stack, ","));
    timeline.weights.push_back(weight);
  }

  const Labels labels(selection, true);
  std::vector<std::string> profiles;
  std::size_t busiest = 0;
  std::int64_t most = 0;
  for (const auto& [thread, timeline] : timelines) {
    if (timeline.total > most) std::tie(busiest, most) = std::pair(profiles.size(), timeline.total);
    profiles.push_back(fmt::format(
        R"({{"type":"sampled","name":{},"unit":"{}","startValue":0,"endValue":{},"samples":[{}],"weights":[{}]}})",
        json_string(labels.thread(thread) + " of " + labels.process(profile.threads[thread].process)),
        selection.quantity().is_time() ? "nanoseconds" : "none", timeline.total, timeline.stacks,
        fmt::join(timeline.weights, ",")));
  }
  return {fmt::format(
      R"({{"$schema":"https://www.speedscope.app/file-format-schema.json","schema":1,"exporter":"prof","name":{},"activeProfileIndex":{},)"
      R"("shared":{{"frames":[{}]}},"profiles":[{}]}})"
      "\n",
      json_string(selection.quantity().is_time() ? target_of(profile)
                                                 : selection.quantity().event + " of " + target_of(profile)),
      busiest, fmt::join(frames, ","), fmt::join(profiles, ",\n"))};
}

}  // namespace prof
