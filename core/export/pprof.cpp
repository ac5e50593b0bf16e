#include <fmt/core.h>
#include <protozero/pbf_builder.hpp>

#include <algorithm>
#include <limits>
#include <map>
#include <ranges>
#include <span>
#include <unordered_map>

#include "core/base/text/printable.h"
#include "core/base/text/replace.h"
#include "core/export/every_quantity.h"
#include "core/export/formats.h"
#include "core/export/gzip.h"
#include "core/export/time_range.h"
#include "core/query/main_program.h"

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
  DefaultSampleType = 14,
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

std::string sample_type_of(const Selection& selection) {
  // Pyroscope takes no hyphen in a type.
  if (!selection.quantity().is_time()) return replaced(selection.quantity().event, "-", "_");
  if (!selection.profile().info.covers_waiting) return "cpu";
  const std::optional<Measure> measure = selection.filter().measure;
  return measure == Measure::Waiting ? "waiting" : measure == Measure::Both ? "wall" : "cpu";
}

// How large a profile is, in the terms of Pyroscope's limits.
struct ProfileSize {
  std::size_t bytes = 0;
  std::size_t samples = 0;
  std::size_t depth = 0;
};

// The limits are the defaults of its validation.max-profile-* settings.
std::vector<std::string> pyroscope_notes(const ProfileSize& size) {
  constexpr ProfileSize most{.bytes = std::size_t{4} << 20, .samples = 16'000, .depth = 1000};
  std::vector<std::string> notes;
  if (size.bytes > most.bytes || size.samples > most.samples) {
    notes.push_back(fmt::format(
        "Pyroscope by default refuses a profile of over {} stacks or {} KiB uncompressed, and this has {} and {} KiB; "
        "for it, export parts with --from and --to",
        most.samples, most.bytes / 1024, size.samples, (size.bytes + 1023) / 1024));
  }
  if (size.depth > most.depth) {
    notes.push_back(fmt::format("Pyroscope by default cuts stacks to {} frames, and the deepest here has {}",
                                most.depth, size.depth));
  }
  return notes;
}

// A string, function, mapping or location is added to the profile when it is first referred to. That happens in the
// middle of building the message that refers to it, so each message is built in a buffer of its own.
// Parca demands that the IDs of each kind are 1, 2, 3 and so on, in the order of their messages.
class PprofWriter {
 public:
  explicit PprofWriter(const Selection& selection)
      : selection_(selection), profile_(selection.profile()), functions_(selection.functions()) {
    text("");  // the format demands that it is first
  }

  Export write() && {
    using enum proto::Profile;
    const EveryQuantity quantities(selection_);
    const std::vector<const Selection*>& selections = quantities.selections();
    const std::string time = value_type(sample_type_of(*selections.front()), "nanoseconds");
    out_.add_message(SampleType, value_type("samples", "count"));
    out_.add_message(SampleType, time);
    for (const Selection* event : std::span(selections).subspan(1))
      out_.add_message(SampleType, value_type(sample_type_of(*event), "count"));
    // Otherwise a reader shows the last.
    if (selections.size() > 1)
      bytes_ += message_of<proto::Profile>({{DefaultSampleType, text(sample_type_of(selection_))}});
    add_main_mapping();

    // Stacks that differ only in hidden frames are one sample here.
    std::map<std::pair<ThreadId, Locations>, Values> samples;
    for (std::size_t index = 0; index < selections.size(); ++index) {
      selections[index]->for_each_path(Recursion::Whole, [&](const StackTotal& stack_total, const Path& path) {
        Values& values =
            samples.try_emplace({stack_total.thread, locations_of(path)}, 1 + selections.size()).first->second;
        if (selections[index] == &selection_) values.front() += static_cast<std::int64_t>(stack_total.cost.samples);
        values[1 + index] += stack_total.cost.value;
      });
    }
    std::size_t depth = 0;
    for (const auto& [key, values] : samples) {
      const auto& [thread, locations] = key;
      add_sample(thread, locations, values);
      depth = std::max(depth, locations.size());
    }

    // Servers place a profile by its time, and divide by its duration to give the cores in use.
    constexpr std::uint64_t nanoseconds_per_second = 1'000'000'000;
    const TimeRange range = chosen_range(selection_);
    bytes_ += message_of<proto::Profile>(
        {{TimeNanos, profile_.info.started_unix_seconds * nanoseconds_per_second + range.from.count()},
         {DurationNanos, (range.to - range.from).count()}});
    out_.add_message(PeriodType, time);
    bytes_ += message_of<proto::Profile>({{Period, profile_.info.period().count()}});
    Export result{gzip(bytes_), pyroscope_notes({bytes_.size(), samples.size(), depth})};
    quantities.add_notes(result.notes);
    return result;
  }

 private:
  using Locations = std::vector<std::uint32_t>;  // innermost first
  using Values = std::vector<std::int64_t>;      // one for each sample type

  // Its position in the string table.
  std::uint64_t text(std::string_view value) {
    const auto [entry, is_new] = strings_.try_emplace(std::string(value), strings_.size());
    if (is_new) out_.add_string(proto::Profile::StringTable, printable(value));
    return entry->second;
  }

  std::string value_type(std::string_view type, std::string_view unit) {
    return message_of<proto::ValueType>({{proto::ValueType::Type, text(type)}, {proto::ValueType::Unit, text(unit)}});
  }

  Locations locations_of(const Path& path) {
    Locations locations;
    for (const Step& callee : std::views::reverse(path.callees)) locations.push_back(location({&callee, 1}));
    for (std::size_t end = path.steps.size(), start = end; start-- > 0;) {
      if (functions_[path.steps[start].function].is_inlined) continue;
      locations.push_back(location(std::span(path.steps).subspan(start, end - start)));
      end = start;
    }
    if (path.is_truncated) locations.push_back(truncated_location());
    return locations;
  }

  void add_sample(ThreadId thread_id, const Locations& locations, const Values& values) {
    std::string bytes;
    pbf_builder<proto::Sample> sample(bytes);
    sample.add_packed_uint64(proto::Sample::LocationId, locations.begin(), locations.end());
    sample.add_packed_int64(proto::Sample::Value, values.begin(), values.end());
    const Thread& thread = profile_.threads[thread_id];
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
  std::uint32_t location(std::span<const Step> steps) {
    const auto [entry, is_new] = locations_.try_emplace({steps.back().frame, steps.back().place});
    if (!is_new) return entry->second;
    entry->second = ++last_location_;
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

  // It stands for the missing callers of a truncated stack.
  std::uint32_t truncated_location() {
    if (truncated_location_ != 0) return truncated_location_;
    truncated_location_ = ++last_location_;
    std::string bytes = message_of<proto::Location>({{proto::Location::Id, truncated_location_}});
    add_line(bytes, function_id("[truncated]", "", 0), 0);
    out_.add_message(proto::Profile::Location, bytes);
    return truncated_location_;
  }

  static void add_line(std::string& location, std::uint64_t function, std::uint32_t line) {
    pbf_builder<proto::Location>(location).add_message(
        proto::Location::Line,
        message_of<proto::Line>({{proto::Line::FunctionId, function}, {proto::Line::Line, line}}));
  }

  std::uint64_t function_id(std::string_view name, std::string_view file, std::uint32_t line) {
    using enum proto::Function;
    const auto [entry, is_new] = function_ids_.try_emplace({name, file, line}, function_ids_.size() + 1);
    if (!is_new) return entry->second;
    const std::uint64_t name_text = text(name);
    out_.add_message(proto::Profile::Function, message_of<proto::Function>({{Id, entry->second},
                                                                            {Name, name_text},
                                                                            {SystemName, name_text},
                                                                            {Filename, text(file)},
                                                                            {StartLine, line}}));
    return entry->second;
  }

  // Readers take the first mapping for the main program, so it is there even if no sample is in it.
  void add_main_mapping() {
    const std::optional<ProcessId> process = busiest_process(selection_);
    if (!process) return;
    if (const std::optional<ModuleId> program = main_program(profile_, *process)) {
      mapping(*program);
    } else {
      add_mapping(profile_.processes[*process].name, "", false);
    }
  }

  std::uint64_t mapping(ModuleId id) {
    const auto [entry, is_new] = mappings_.try_emplace(id);
    if (!is_new) return entry->second;
    const Module& module = profile_.modules[id];
    const auto symbols = profile_.symbols.find(id);
    const bool has_lines = symbols != profile_.symbols.end() && symbols->second.status == SymbolStatus::Full;
    // Go's pprof takes "C:\x.dll" for a URL and drops it, unless it has a build ID, so a hash of its code stands in.
    // That is not done for ELF, as pprof would then refuse the real file for having another ID.
    const std::string_view build_id = module.kind() == ModuleKind::Pe ? module.identity() : module.linker_id();
    return entry->second = add_mapping(module.path, build_id, has_lines);
  }

  // Addresses are the module's own, so each mapping starts at 0 and has no end.
  std::uint64_t add_mapping(std::string_view path, std::string_view build_id, bool has_lines) {
    using enum proto::Mapping;
    out_.add_message(proto::Profile::Mapping,
                     message_of<proto::Mapping>({{Id, ++last_mapping_},
                                                 {MemoryLimit, std::numeric_limits<std::uint64_t>::max()},
                                                 {Filename, text(path)},
                                                 {BuildId, text(build_id)},
                                                 {HasFunctions, true},
                                                 {HasFilenames, has_lines},
                                                 {HasLineNumbers, has_lines},
                                                 {HasInlineFrames, has_lines}}));
    return last_mapping_;
  }

  const Selection& selection_;
  const Profile& profile_;
  const Functions& functions_;
  std::string bytes_;
  pbf_builder<proto::Profile> out_{bytes_};
  std::unordered_map<std::string, std::uint64_t> strings_;
  std::map<std::pair<FrameId, PlaceId>, std::uint32_t> locations_;
  std::map<std::tuple<std::string_view, std::string_view, std::uint32_t>, std::uint64_t> function_ids_;
  std::map<ModuleId, std::uint64_t> mappings_;
  std::uint32_t last_location_ = 0;
  std::uint64_t last_mapping_ = 0;
  std::uint32_t truncated_location_ = 0;  // until it is needed
};

}  // namespace

Export to_pprof(const Selection& selection) { return PprofWriter(selection).write(); }

}  // namespace prof
