#include "core/store/records.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "core/store/limits.h"

namespace prof::store {
namespace {

void encode_time(ByteWriter& out, Nanoseconds time) { out.varint(time.count()); }

// Bounded so that sums of a few cannot overflow.
Nanoseconds decode_time(ByteReader& in) { return Nanoseconds(in.varint(std::uint64_t{1} << 60)); }

constexpr std::uint64_t million = 1'000'000;
constexpr std::uint64_t skid_flag = 1;

void encode_millionths(ByteWriter& out, double value) { out.varint(std::llround(value * million)); }
double decode_millionths(ByteReader& in, double most) {
  return static_cast<double>(in.varint(static_cast<std::uint64_t>(most) * million)) / million;
}

// The names become the titles of columns and the keys of other tools' formats, which could not escape every letter.
bool is_event_name(std::string_view name) {
  constexpr std::size_t longest = 64;
  const auto is_allowed = [](char letter) { return std::isalnum(static_cast<unsigned char>(letter)) || letter == '-'; };
  return !name.empty() && name.size() <= longest && std::isalpha(static_cast<unsigned char>(name.front())) &&
         std::ranges::all_of(name, is_allowed);
}

}  // namespace

std::size_t decode_count(ByteReader& in) {
  const std::size_t count = in.count();
  if (in.items_counted() > max_list_items)
    throw OverLimit(fmt::format("it has a chunk with lists of over {} items", max_list_items));
  return count;
}

std::string decode_text(ByteReader& in) {
  const std::string_view text = in.string();
  if (text.size() > max_text_size) throw OverLimit(fmt::format("it has a name of over {} KiB", max_text_size >> 10));
  return std::string(text);
}

void encode_strings(ByteWriter& out, const std::vector<std::string>& strings) {
  out.varint(strings.size());
  for (const std::string& text : strings) out.string(text);
}

std::vector<std::string> decode_strings(ByteReader& in) {
  std::vector<std::string> strings;
  for (std::size_t left = decode_count(in); left > 0; --left) strings.push_back(decode_text(in));
  return strings;
}

void encode(ByteWriter& out, const RecordingInfo& info) {
  ByteWriter record;
  record.varint(number(info.system));
  record.string(info.prof_version);
  record.string(info.sampler);
  encode_strings(record, info.command);
  record.string(info.target);
  record.varint(info.started_unix_seconds);
  record.varint(info.rate_hz);
  record.varint(info.covers_kernel ? 1 : 0);
  record.varint(info.covers_waiting ? 1 : 0);
  record.varint(info.covers_ready ? 1 : 0);
  encode_strings(record, info.named_modules);
  out.string(record.data());
}

RecordingInfo decode_info(ByteReader& in) {
  ByteReader record(in.string());
  RecordingInfo info;
  info.system = static_cast<System>(record.varint(number(System::Windows)));
  info.prof_version = decode_text(record);
  info.sampler = decode_text(record);
  info.command = decode_strings(record);
  info.target = decode_text(record);
  info.started_unix_seconds = static_cast<std::int64_t>(record.varint());
  info.rate_hz = static_cast<std::uint32_t>(record.varint(1'000'000'000));
  if (info.rate_hz == 0) throw Error("the sampling rate is zero");
  info.covers_kernel = record.varint(1) == 1;
  info.covers_waiting = record.varint(1) == 1;
  if (record.at_end()) return info;  // version 1.0
  info.covers_ready = record.varint(1) == 1;
  if (record.at_end()) return info;  // before 1.6
  info.named_modules = decode_strings(record);
  return info;
}

void encode(ByteWriter& out, const RecordingTotals& totals) {
  ByteWriter record;
  encode_time(record, totals.duration);
  encode_time(record, totals.paused);
  record.varint(totals.lost_samples);
  record.varint(totals.cpu_clock ? 1 : 0);
  if (totals.cpu_clock) {
    encode_time(record, totals.cpu_clock->user);
    encode_time(record, totals.cpu_clock->system);
  }
  encode_strings(record, totals.notes);
  encode_strings(record, totals.caveats);
  record.string(totals.obstacle);
  record.varint(totals.lost_event_samples);
  out.string(record.data());
}

RecordingTotals decode_totals(ByteReader& in) {
  ByteReader record(in.string());
  RecordingTotals totals;
  totals.duration = decode_time(record);
  totals.paused = decode_time(record);
  totals.lost_samples = record.varint();
  if (record.varint(1) == 1) totals.cpu_clock = CpuTime{decode_time(record), decode_time(record)};
  totals.notes = decode_strings(record);
  if (record.at_end()) return totals;  // version 1.0
  totals.caveats = decode_strings(record);
  totals.obstacle = decode_text(record);
  if (record.at_end()) return totals;  // before 1.8
  totals.lost_event_samples = record.varint();
  return totals;
}

void encode(ByteWriter& out, const Process& process) {
  ByteWriter record;
  record.varint(number(process.pid));
  record.string(process.name);
  out.string(record.data());
}

Process decode_process(ByteReader& in) {
  ByteReader record(in.string());
  return {Pid{record.varint32()}, decode_text(record)};
}

void encode(ByteWriter& out, const Thread& thread) {
  ByteWriter record;
  record.varint(number(thread.process));
  record.varint(number(thread.tid));
  record.string(thread.name);
  out.string(record.data());
}

Thread decode_thread(ByteReader& in) {
  ByteReader record(in.string());
  return {ProcessId{record.varint32()}, Tid{record.varint32()}, decode_text(record)};
}

void encode(ByteWriter& out, const Metric& event) {
  ByteWriter record;
  record.string(event.name);
  record.varint(event.period.value_or(0));
  record.varint(event.counted ? *event.counted + 1 : 0);
  record.varint(event.throttled);
  encode_millionths(record, event.counted_share);
  encode_millionths(record, event.scale);
  record.varint(event.has_skid ? skid_flag : 0);
  out.string(record.data());
}

Metric decode_event(ByteReader& in) {
  ByteReader record(in.string());
  const auto count = [&] { return static_cast<std::int64_t>(record.varint(max_event_total)); };
  Metric event{decode_text(record), Unit::Count};
  if (!is_event_name(event.name)) throw Error("an event's name is malformed");
  if (const std::int64_t period = count(); period > 0) event.period = period;
  if (const std::int64_t counted = count(); counted > 0) event.counted = counted - 1;
  event.throttled = count();
  event.counted_share = decode_millionths(record, 1);
  event.scale = std::max(decode_millionths(record, largest_event_scale), 1.0);
  event.has_skid = (record.varint() & skid_flag) != 0;
  return event;
}

}  // namespace prof::store
