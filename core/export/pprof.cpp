#include <protozero/pbf_builder.hpp>

#include <array>
#include <limits>
#include <map>
#include <ranges>
#include <span>
#include <unordered_map>

#include "core/base/text/printable.h"
#include "core/export/formats.h"
#include "core/export/gzip.h"

namespace prof {
namespace {

using protozero::pbf_builder;

// The messages of pprof's profile.proto, with the numbers of the fields that prof writes.
namespace proto {
using Tag = protozero::pbf_tag_type;
enum class Profile : Tag {
  SampleType = 1,
  Sample = 2,
  Mapping = 3,
  Location = 4,
  Function = 5,
  StringTable = 6,
  TimeNanos = 9,
  DurationNanos = 10,
  PeriodType = 11,
  Period = 12,
};
enum class ValueType : Tag { Type = 1, Unit = 2 };
enum class Sample : Tag { LocationId = 1, Value = 2, Label = 3 };
enum class Label : Tag { Key = 1, Str = 2 };
enum class Mapping : Tag {
  Id = 1,
  MemoryLimit = 3,
  Filename = 5,
  BuildId = 6,
  HasFunctions = 7,
  HasFilenames = 8,
  HasLineNumbers = 9,
  HasInlineFrames = 10,
};
enum class Location : Tag { Id = 1, MappingId = 2, Address = 3, Line = 4 };
enum class Line : Tag { FunctionId = 1, Line = 2 };
enum class Function : Tag { Id = 1, Name = 2, SystemName = 3, Filename = 4, StartLine = 5 };
}  // namespace proto

// A message of these integer fields. A reader takes a missing field for zero, so those that are zero are left out.
template <class Field>
std::string message_of(std::initializer_list<std::pair<Field, std::uint64_t>> fields) {
  std::string bytes;
  pbf_builder<Field> message(bytes);
  for (const auto& [field, value] : fields) {
    if (value != 0) message.add_uint64(field, value);
  }
  return bytes;
}

const char* sample_type_of(std::optional<Measure> measure) {
  return measure == Measure::Waiting ? "waiting" : measure == Measure::Both ? "wall" : "cpu";
}

// A string, function, mapping or location is added to the profile when it is first referred to. That happens in the
// middle of building the message that refers to it, so each message is built in a buffer of its own.
class PprofWriter {
 public:
  explicit PprofWriter(const Selection& selection)
      : selection_(selection), profile_(selection.profile()), functions_(selection.functions()) {
    text("");  // the format demands that it is first
  }

  std::string write() && {
    using enum proto::Profile;
    constexpr std::uint64_t nanoseconds_per_second = 1'000'000'000;
    const std::string time = value_type(sample_type_of(selection_.filter().measure), "nanoseconds");
    out_.add_message(SampleType, value_type("samples", "count"));
    out_.add_message(SampleType, time);
    selection_.for_each_path(Recursion::Whole,
                             [&](const StackTotal& stack_total, const Path& path) { add_sample(stack_total, path); });
    bytes_ += message_of<proto::Profile>({{TimeNanos, profile_.info.started_unix_seconds * nanoseconds_per_second},
                                          {DurationNanos, profile_.totals.duration.count()}});
    out_.add_message(PeriodType, time);
    bytes_ += message_of<proto::Profile>({{Period, profile_.info.period().count()}});
    return std::move(bytes_);
  }

 private:
  // Its position in the string table.
  std::uint64_t text(std::string_view value) {
    const auto [entry, is_new] = strings_.try_emplace(std::string(value), strings_.size());
    if (is_new) out_.add_string(proto::Profile::StringTable, printable(value));
    return entry->second;
  }

  std::string value_type(std::string_view type, std::string_view unit) {
    return message_of<proto::ValueType>({{proto::ValueType::Type, text(type)}, {proto::ValueType::Unit, text(unit)}});
  }

  void add_sample(const StackTotal& stack_total, const Path& path) {
    std::vector<std::uint64_t> locations;  // innermost first
    for (const Step& callee : std::views::reverse(path.callees)) locations.push_back(location({&callee, 1}));
    for (std::size_t end = path.steps.size(), start = end; start-- > 0;) {
      if (functions_[path.steps[start].function].is_inlined) continue;
      locations.push_back(location(std::span(path.steps).subspan(start, end - start)));
      end = start;
    }
    if (path.is_truncated) locations.push_back(truncated_location());

    std::string bytes;
    pbf_builder<proto::Sample> sample(bytes);
    sample.add_packed_uint64(proto::Sample::LocationId, locations.begin(), locations.end());
    const std::array values{static_cast<std::int64_t>(stack_total.cost.samples), stack_total.cost.value};
    sample.add_packed_int64(proto::Sample::Value, values.begin(), values.end());
    const Thread& thread = profile_.threads[stack_total.thread];
    const Process& process = profile_.processes[thread.process];
    for (const auto& [key, value] : {std::pair("process", process.name),
                                     {"pid", std::to_string(number(process.pid))},
                                     {"thread", thread.name},
                                     {"tid", std::to_string(number(thread.tid))}}) {
      if (value.empty()) continue;
      sample.add_message(proto::Sample::Label,
                         message_of<proto::Label>({{proto::Label::Key, text(key)}, {proto::Label::Str, text(value)}}));
    }
    out_.add_message(proto::Profile::Sample, bytes);
  }

  // The steps are one frame's: a function, and those inlined into it.
  std::uint64_t location(std::span<const Step> steps) {
    const auto [entry, is_new] =
        locations_.try_emplace({steps.back().frame, steps.back().place}, locations_.size() + truncated_id + 1);
    if (!is_new) return entry->second;
    const Frame& frame = profile_.frames[steps.back().frame];
    std::string bytes = message_of<proto::Location>({{proto::Location::Id, entry->second},
                                                     {proto::Location::MappingId, mapping(frame.module)},
                                                     {proto::Location::Address, frame.lookup_address()}});
    for (const Step& step : std::views::reverse(steps)) {
      const Place& place = functions_[step.place];
      const Function& function = functions_[step.function];
      add_line(bytes, function_id(function.name, place.path(), function.symbol ? function.symbol->line : 0),
               place.line);
    }
    out_.add_message(proto::Profile::Location, bytes);
    return entry->second;
  }

  std::uint64_t truncated_location() {
    if (std::exchange(has_truncated_, true)) return truncated_id;
    std::string bytes = message_of<proto::Location>({{proto::Location::Id, truncated_id}});
    add_line(bytes, function_id("[truncated]", "", 0), 0);
    out_.add_message(proto::Profile::Location, bytes);
    return truncated_id;
  }

  static void add_line(std::string& location, std::uint64_t function, std::uint32_t line) {
    pbf_builder<proto::Location>(location).add_message(
        proto::Location::Line,
        message_of<proto::Line>({{proto::Line::FunctionId, function}, {proto::Line::Line, line}}));
  }

  std::uint64_t function_id(std::string_view name, std::string_view file, std::uint32_t line) {
    using enum proto::Function;
    const auto [entry, is_new] = function_ids_.try_emplace({name, file}, function_ids_.size() + 1);
    if (!is_new) return entry->second;
    const std::uint64_t name_text = text(name);
    out_.add_message(proto::Profile::Function, message_of<proto::Function>({{Id, entry->second},
                                                                            {Name, name_text},
                                                                            {SystemName, name_text},
                                                                            {Filename, text(file)},
                                                                            {StartLine, line}}));
    return entry->second;
  }

  // Addresses are the module's own, so each mapping starts at 0 and has no end.
  std::uint64_t mapping(ModuleId id) {
    using enum proto::Mapping;
    const auto [entry, is_new] = mappings_.try_emplace(id, mappings_.size() + 1);
    if (!is_new) return entry->second;
    const Module& module = profile_.modules[id];
    const auto symbols = profile_.symbols.find(id);
    const bool has_lines = symbols != profile_.symbols.end() && symbols->second.status == SymbolStatus::Full;
    out_.add_message(proto::Profile::Mapping,
                     message_of<proto::Mapping>({{Id, entry->second},
                                                 {MemoryLimit, std::numeric_limits<std::uint64_t>::max()},
                                                 {Filename, text(module.path)},
                                                 {BuildId, text(module.linker_id())},
                                                 {HasFunctions, true},
                                                 {HasFilenames, has_lines},
                                                 {HasLineNumbers, has_lines},
                                                 {HasInlineFrames, has_lines}}));
    return entry->second;
  }

  static constexpr std::uint64_t truncated_id =
      1;  // the location that stands for the missing callers of a truncated stack

  const Selection& selection_;
  const Profile& profile_;
  const Functions& functions_;
  std::string bytes_;
  pbf_builder<proto::Profile> out_{bytes_};
  std::unordered_map<std::string, std::uint64_t> strings_;
  std::map<std::pair<FrameId, PlaceId>, std::uint64_t> locations_;
  std::map<std::pair<std::string_view, std::string_view>, std::uint64_t> function_ids_;
  std::map<ModuleId, std::uint64_t> mappings_;
  bool has_truncated_ = false;
};

}  // namespace

Export to_pprof(const Selection& selection) { return {gzip(PprofWriter(selection).write())}; }

}  // namespace prof
