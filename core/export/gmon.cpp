#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "core/base/byte_writer.h"
#include "core/base/error.h"
#include "core/base/text/function_name.h"
#include "core/export/formats.h"
#include "core/export/periods.h"
#include "core/query/call_counts.h"

// GNU gprof's gmon.out: a header, then histogram records and arc records, for one binary's own addresses.
namespace prof {
namespace {

using namespace std::string_view_literals;
using Arcs = std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint64_t>;

constexpr std::uint64_t bin_size = 2;  // gprof knows no finer

ModuleId only_module(const Selection& selection) {
  const Profile& profile = selection.profile();
  std::vector<ModuleId> modules;
  std::string names;
  for (const ModuleId id : profile.modules.ids()) {
    if (!selection.shows(id) || !profile.modules[id].has_binary()) continue;
    modules.push_back(id);
    names += (names.empty() ? "" : ", ") + profile.modules[id].path;
  }
  if (modules.size() == 1) return modules.front();
  throw Error("gmon.out covers exactly one binary",
              names.empty() ? "choose a program or library with --module" : "choose one with --module: " + names,
              ErrorKind::Usage);
}

// gprof gives a bin to the function that has its second byte, so a function's odd last byte goes to the bin before.
std::uint64_t bin_of(const Selection& selection, FrameId frame) {
  std::uint64_t address = selection.profile().frames[frame].lookup_address();
  const Symbol* symbol = selection.functions()[selection.functions().host_of(frame)].symbol;
  if (symbol && symbol->size > 1 && address + 1 == symbol->start + symbol->size) --address;
  return address / bin_size;
}

// As gprof reads it from the binary: as wide as a pointer, and counted from a PE file's preferred base.
void write_address(ByteWriter& out, const Module& module, std::uint64_t address) {
  address += module.preferred_base();
  module.is_32_bit() ? out.fixed(static_cast<std::uint32_t>(address)) : out.fixed(address);
}

// What one count of the histogram stands for.
struct HistogramUnit {
  std::int64_t value = 0;
  std::uint32_t rate = 1;  // counts in one of what gprof calls the dimension
  std::string dimension;
  char abbreviation = 0;
};

// A bin holds 16 bits, so billions of cycles are given in thousands or millions.
HistogramUnit histogram_unit(const Selection& selection) {
  const RecordingInfo& info = selection.profile().info;
  if (selection.quantity().is_time()) return {info.period().count(), info.rate_hz, "seconds", 's'};
  constexpr std::int64_t most_counts = 5'000'000;
  HistogramUnit unit{1, 1, selection.quantity().event, 'e'};
  for (const char* prefix : {"k ", "M ", "G ", "T "}) {
    if (selection.total().value / unit.value <= most_counts) break;
    unit.value *= 1000;
    unit.dimension = prefix + selection.quantity().event;
  }
  return unit;
}

// One record for each stretch of sampled code. gprof adds up records with the same range, for counts past 16 bits.
void write_histogram(ByteWriter& out, std::map<std::uint64_t, std::uint64_t> counts, const Module& module,
                     const HistogramUnit& unit) {
  constexpr std::uint64_t longest_gap = 2048;
  constexpr std::size_t dimension_size = 15;
  std::string dimension = unit.dimension;
  dimension.resize(dimension_size);
  for (auto first = counts.begin(); first != counts.end();) {
    auto end = std::next(first);
    while (end != counts.end() && end->first - std::prev(end)->first <= longest_gap) ++end;
    const std::uint64_t bins = std::prev(end)->first + 1 - first->first;
    for (bool is_more = true; is_more;) {
      std::vector<std::uint16_t> values(bins);
      is_more = false;
      for (auto bin = first; bin != end; ++bin) {
        bin->second -= values[bin->first - first->first] =
            static_cast<std::uint16_t>(std::min<std::uint64_t>(bin->second, 0xffff));
        is_more = is_more || bin->second > 0;
      }
      out.fixed(std::uint8_t{0});
      write_address(out, module, first->first * bin_size);
      write_address(out, module, (first->first + bins) * bin_size);
      out.fixed(static_cast<std::uint32_t>(bins));
      out.fixed(unit.rate);
      out.bytes(dimension + unit.abbreviation);
      for (const std::uint16_t value : values) out.fixed(value);
    }
    first = end;
  }
}

void write_arcs(ByteWriter& out, const Arcs& arcs, const Module& module) {
  for (auto [ends, count] : arcs) {
    while (count > 0) {
      const auto part =
          static_cast<std::uint32_t>(std::min<std::uint64_t>(count, std::numeric_limits<std::int32_t>::max()));
      out.fixed(std::uint8_t{1});
      write_address(out, module, ends.first);
      write_address(out, module, ends.second);
      out.fixed(part);
      count -= part;
    }
  }
}

// gprof shares a function's time among its callers by these counts. Samples differ in weight, so they are periods.
Arcs sampled_arcs(const Selection& selection, const HistogramUnit& unit) {
  const Profile& profile = selection.profile();
  const Functions& functions = selection.functions();
  std::map<Arcs::key_type, std::int64_t> times;
  selection.for_each_path(Recursion::Whole, [&](const StackTotal& stack_total, const Path& path) {
    std::set<std::pair<FunctionId, FunctionId>> counted;
    const Step* caller = nullptr;
    for (const Step& step : path.steps) {
      if (functions[step.function].is_inlined) continue;
      if (caller && counted.emplace(caller->function, step.function).second) {
        times[{profile.frames[caller->frame].lookup_address(), functions[step.function].start}] +=
            stack_total.cost.value;
      }
      caller = &step;
    }
  });
  Arcs arcs;
  PeriodCounter periods(unit.value);
  for (const auto& [ends, time] : times) arcs[ends] = periods.count(time);
  return arcs;
}

// gmon.out has no way to mark them.
void note_incomplete_counts(const Selection& selection, std::vector<std::string>& notes) {
  constexpr std::size_t most_names = 8;
  const MeasuredCalls& measured = selection.calls();
  std::vector<FunctionId> incomplete;
  for (const auto& [id, function] : measured.functions()) {
    if (!measured.is_complete(id)) incomplete.push_back(id);
  }
  if (incomplete.empty()) return;
  std::ranges::stable_sort(incomplete, std::greater(), [&](FunctionId id) { return measured.calls(id); });
  std::vector<std::string> names;
  for (const FunctionId id : incomplete) {
    if (names.size() < most_names) names.push_back(base_name(selection.functions()[id].name));
  }
  const std::size_t more = incomplete.size() - names.size();
  notes.push_back(
      fmt::format("{}; gprof will not mark them, but that is so for {}{}", measured.doubt(), fmt::join(names, ", "),
                  more > 0 ? fmt::format(" and {} more, which `prof report --view calls` marks", more) : ""));
}

Arcs measured_arcs(const Selection& selection, ModuleId module, std::vector<std::string>& notes) {
  const Profile& profile = selection.profile();
  const MeasuredCalls& measured = selection.calls();
  Arcs arcs;
  std::uint64_t others = 0;
  for (const auto& [id, function] : measured.functions()) {
    others += function->calls;
    for (const auto& [caller, calls] : function->callers) {
      if (profile.frames[caller].module != module) continue;
      arcs[{profile.frames[caller].lookup_address(), profile.frames[function->entry].address}] += calls;
      others -= std::min(others, calls);
    }
  }
  if (!measured.why_blank().empty()) notes.push_back(measured.why_blank());
  note_incomplete_counts(selection, notes);
  if (others > 0)
    notes.push_back(
        fmt::format("gmon.out has no place for {} counted calls whose caller is unknown or in another module", others));
  if (arcs.empty())
    notes.emplace_back(
        "it has no arcs, as no calls within the module were counted: read it with `gprof -p`, or add --sample-arcs");
  return arcs;
}

}  // namespace

Export to_gmon(const Selection& selection, bool sample_arcs) {
  const Profile& profile = selection.profile();
  const ModuleId module = only_module(selection);
  const HistogramUnit unit = histogram_unit(selection);
  std::map<std::uint64_t, std::int64_t> times;
  std::int64_t external = 0;
  selection.for_each_path(Recursion::Whole, [&](const StackTotal& stack_total, const Path& path) {
    const bool is_own = !path.is_external && profile.frames[path.steps.back().frame].module == module;
    (is_own ? times[bin_of(selection, path.steps.back().frame)] : external) += stack_total.cost.value;
  });
  std::map<std::uint64_t, std::uint64_t> counts;
  PeriodCounter periods(unit.value);
  for (const auto& [bin, time] : times) counts[bin] = periods.count(time);
  if (counts.empty()) counts[0] = 0;  // gprof refuses a file with no histogram

  Export result;
  if (external > 0)
    result.notes.push_back(fmt::format(
        "gmon.out holds Self {0} only; it has no place for {1} of External {0}", selection.quantity().noun(),
        selection.quantity().is_time() ? selection.quantity().text(external) : grouped_digits(external)));
  if (sample_arcs)
    result.notes.emplace_back(fmt::format("its arcs hold {}, which gprof will show as calls; they are not calls",
                                          selection.quantity().is_time() ? "sampling periods" : unit.dimension));
  ByteWriter out;
  out.bytes("gmon\1\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"sv);
  write_histogram(out, std::move(counts), profile.modules[module], unit);
  const Arcs arcs = sample_arcs ? sampled_arcs(selection, unit) : measured_arcs(selection, module, result.notes);
  write_arcs(out, arcs, profile.modules[module]);
  result.bytes = out.data();
  return result;
}

}  // namespace prof
