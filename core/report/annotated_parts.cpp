#include "core/report/annotated_parts.h"

#include <algorithm>
#include <span>

namespace prof {

using Line = FunctionLines::Line;

LineNumbers lines_around_samples(const FunctionLines::File& file, const SourceLines* text, bool is_inlined,
                                 std::uint32_t first_line) {
  const std::uint32_t context = !text ? 0 : is_inlined ? 1 : 3;
  constexpr std::uint32_t longest_cold_stretch = 25;
  LineNumbers shown;
  if (first_line > 0 && text) shown.insert(first_line);
  for (const auto& entry : file.lines) {
    const std::uint32_t line = entry.first;
    shown.insert(line);
    if (line == 0 || !text || line > text->size()) continue;
    const std::uint32_t last = *std::prev(shown.lower_bound(line), shown.lower_bound(line) == shown.begin() ? 0 : 1);
    const std::uint32_t from =
        !is_inlined && last > 0 && line - last <= longest_cold_stretch ? last : line - std::min(line - 1, context);
    for (std::uint32_t near = from; near <= std::min<std::size_t>(line + context, text->size()); ++near)
      shown.insert(near);
  }
  return shown;
}

LineNumbers lines_of_file(const FunctionLines::File& file, const SourceLines* text, std::uint32_t middle) {
  constexpr std::uint32_t context = 15;
  const auto is_shown = [&](std::uint32_t line) {
    return middle == 0 || std::max(line, middle) - std::min(line, middle) <= context;
  };
  LineNumbers shown;
  for (std::uint32_t line = 1; text && line <= text->size(); ++line) {
    if (is_shown(line)) shown.insert(line);
  }
  for (const auto& entry : file.lines) {
    if (is_shown(entry.first)) shown.insert(entry.first);
  }
  return shown;
}

std::vector<Line> costs_of(const Listing& listing, const FunctionLines& lines) {
  const std::map<std::uint64_t, Line>& by_address = lines.instructions.at(listing.function);
  std::vector<Line> costs;
  for (const Listing::Instruction& instruction : listing.instructions) {
    Line& sum = costs.emplace_back();
    for (auto cost = by_address.lower_bound(instruction.address);
         cost != by_address.end() && cost->first < instruction.address + instruction.size; ++cost) {
      sum.self += cost->second.self;
      sum.total += cost->second.total;
    }
  }
  return costs;
}

std::vector<Stretch> hot_stretches(const std::vector<Stretch>& listings, const Line& whole,
                                   const std::optional<SourceLine>& focus) {
  constexpr std::size_t most = 4;
  constexpr std::size_t context = 8;
  constexpr double least_share = 0.03;
  std::vector<std::tuple<std::int64_t, const Stretch*, std::size_t>> by_cost;
  for (const Stretch& listing : listings) {
    for (std::size_t at = 0; at < listing.costs.size(); ++at) {
      const Listing::Instruction& instruction = listing.listing->instructions[at];
      if (!focus || (instruction.line == focus->line && instruction.file.path == focus->path))
        by_cost.emplace_back(listing.costs[at].total.with_waiting(), &listing, at);
    }
  }
  std::ranges::stable_sort(by_cost, std::greater(), [](const auto& entry) { return std::get<0>(entry); });

  std::vector<Stretch> stretches;
  std::set<const Line*> taken;
  for (const auto& [cost, listing, at] : by_cost) {
    if (stretches.size() == most || (!stretches.empty() && share(cost, whole.total.with_waiting()) < least_share))
      break;
    const std::span<const Line> costs = listing->costs;
    if (taken.contains(&costs[at])) continue;
    std::size_t first = at;
    std::size_t end = at + 1;
    while (first > 0 && at - first < context && !taken.contains(&costs[first - 1])) --first;
    while (end < costs.size() && end - at <= context && !taken.contains(&costs[end])) ++end;
    const std::span<const Line> part = costs.subspan(first, end - first);
    for (const Line& line : part) taken.insert(&line);
    stretches.push_back({listing->listing, {part.begin(), part.end()}, first});
  }
  return stretches;
}

}  // namespace prof
