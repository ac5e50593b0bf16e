#include <map>
#include <ranges>
#include <span>
#include <unordered_map>

#include "core/base/byte_writer.h"
#include "core/base/text/printable.h"
#include "core/export/formats.h"
#include "core/export/gzip.h"

// pprof's profile.proto. The field numbers are given where they are used.
namespace prof {
namespace {

class Message {
 public:
  Message& number(unsigned field, std::uint64_t value) {
    if (value == 0) return *this;
    out_.varint(field << 3);
    out_.varint(value);
    return *this;
  }
  Message& bytes(unsigned field, std::string_view value) {
    out_.varint(field << 3 | 2);
    out_.string(value);
    return *this;
  }
  Message& message(unsigned field, const Message& value) { return bytes(field, value.data()); }
  Message& numbers(unsigned field, const std::vector<std::uint64_t>& values) {
    ByteWriter packed;
    for (const std::uint64_t value : values) packed.varint(value);
    return bytes(field, packed.data());
  }
  const std::string& data() const { return out_.data(); }

 private:
  ByteWriter out_;
};

class PprofWriter {
 public:
  explicit PprofWriter(const Selection& selection)
      : selection_(selection), profile_(selection.profile()), functions_(selection.functions()) {
    text("");
  }

  std::string write() {
    const std::optional<Measure> measure = selection_.filter().measure;
    const Message time = value_type(measure == Measure::Waiting ? "waiting"
                                    : measure == Measure::Both  ? "wall"
                                                                : "cpu",
                                    "nanoseconds");
    out_.message(1, value_type("samples", "count")).message(1, time);
    selection_.for_each_path([&](const StackTotal& stack_total, const Path& path) { add_sample(stack_total, path); });
    out_.number(9, profile_.info.started_unix_seconds * std::uint64_t{1'000'000'000})
        .number(10, profile_.totals.duration.count());
    out_.message(11, time).number(12, profile_.info.period().count());
    return out_.data();
  }

 private:
  std::uint64_t text(std::string_view value) {
    const auto [entry, is_new] = strings_.try_emplace(std::string(value), strings_.size());
    if (is_new) out_.bytes(6, printable(value));
    return entry->second;
  }

  Message value_type(std::string_view type, std::string_view unit) {
    const std::uint64_t type_text = text(type);
    return Message().number(1, type_text).number(2, text(unit));
  }

  void add_sample(const StackTotal& stack_total, const Path& path) {
    std::vector<std::uint64_t> locations;
    for (const Step& callee : std::views::reverse(path.callees)) locations.push_back(location({&callee, 1}));
    for (std::size_t end = path.steps.size(), start = end; start-- > 0;) {
      if (functions_[path.steps[start].function].is_inlined) continue;
      locations.push_back(location(std::span(path.steps).subspan(start, end - start)));
      end = start;
    }
    if (path.is_truncated) locations.push_back(truncated_location());

    const Thread& thread = profile_.threads[stack_total.thread];
    const Process& process = profile_.processes[thread.process];
    Message sample;
    sample.numbers(1, locations)
        .numbers(2, {stack_total.cost.samples, static_cast<std::uint64_t>(stack_total.cost.running.count())});
    for (const auto& [key, value] : {std::pair("process", process.name),
                                     {"pid", std::to_string(prof::number(process.pid))},
                                     {"thread", thread.name},
                                     {"tid", std::to_string(prof::number(thread.tid))}}) {
      if (!value.empty()) sample.message(3, value_type(key, value));
    }
    out_.message(2, sample);
  }

  // The steps are one frame's: a function, and those inlined into it.
  std::uint64_t location(std::span<const Step> steps) {
    const auto [entry, is_new] =
        locations_.try_emplace({steps.back().frame, steps.back().place}, locations_.size() + first_location);
    if (!is_new) return entry->second;
    const Frame& frame = profile_.frames[steps.back().frame];
    Message message;
    message.number(1, entry->second).number(2, mapping(frame.module)).number(3, frame.lookup_address());
    for (const Step& step : std::views::reverse(steps)) {
      const Place& place = functions_[step.place];
      const Function& function = functions_[step.function];
      message.message(
          4, Message()
                 .number(1, function_id(function.name, place.path(), function.symbol ? function.symbol->line : 0))
                 .number(2, place.line));
    }
    out_.message(4, message);
    return entry->second;
  }

  std::uint64_t truncated_location() {
    if (!std::exchange(has_truncated_, true))
      out_.message(4, Message().number(1, 1).message(4, Message().number(1, function_id("[truncated]", "", 0))));
    return 1;
  }

  std::uint64_t function_id(std::string_view name, std::string_view file, std::uint32_t line) {
    const auto [entry, is_new] = function_ids_.try_emplace({name, file}, function_ids_.size() + 1);
    if (is_new) {
      const std::uint64_t name_text = text(name);
      out_.message(5, Message()
                          .number(1, entry->second)
                          .number(2, name_text)
                          .number(3, name_text)
                          .number(4, text(file))
                          .number(5, line));
    }
    return entry->second;
  }

  // Addresses are the module's own, so each mapping starts at 0.
  std::uint64_t mapping(ModuleId id) {
    const auto [entry, is_new] = mappings_.try_emplace(id, mappings_.size() + 1);
    if (!is_new) return entry->second;
    const Module& module = profile_.modules[id];
    const auto symbols = profile_.symbols.find(id);
    const bool has_lines = symbols != profile_.symbols.end() && symbols->second.status == SymbolStatus::Full;
    Message message;
    message.number(1, entry->second).number(3, ~std::uint64_t{0}).number(5, text(module.path));
    message.number(6, text(std::string(module.linker_id()))).number(7, 1);
    out_.message(3, message.number(8, has_lines).number(9, has_lines).number(10, has_lines));
    return entry->second;
  }

  static constexpr std::uint64_t first_location = 2;  // after that for cut stacks

  const Selection& selection_;
  const Profile& profile_;
  const Functions& functions_;
  Message out_;
  std::unordered_map<std::string, std::uint64_t> strings_;
  std::map<std::pair<FrameId, PlaceId>, std::uint64_t> locations_;
  std::map<std::pair<std::string_view, std::string_view>, std::uint64_t> function_ids_;
  std::map<ModuleId, std::uint64_t> mappings_;
  bool has_truncated_ = false;
};

}  // namespace

Export to_pprof(const Selection& selection) { return {gzip(PprofWriter(selection).write())}; }

}  // namespace prof
