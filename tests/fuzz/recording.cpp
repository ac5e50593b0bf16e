// The reader, and every view and export of what it accepts.

#include <array>

#include "core/export/html.h"
#include "core/query/earlier_code.h"
#include "core/report/view.h"
#include "core/store/chunk.h"
#include "core/store/reader.h"
#include "tests/fuzz/fuzz_target.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

// A changed byte would only ever meet a checksum, so most changes are made to a payload, which is then packed again.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t room,
                                               unsigned seed) try {
  using namespace prof::store;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  const std::vector<Chunk> chunks = find_chunks(bytes).chunks;
  if (chunks.empty() || seed % 16 == 0) return LLVMFuzzerMutate(data, size, room);
  std::string changed(bytes.substr(0, file_header_size));
  for (const Chunk& chunk : chunks) {
    std::string payload = chunk.payload().value_or("");
    if (&chunk == &chunks[seed / 16 % chunks.size()]) {
      const std::size_t used = payload.size();
      payload.resize(used + 64);
      payload.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(payload.data()), used, payload.size()));
    }
    changed += encode_chunk(chunk.type, chunk.sequence, payload);
  }
  return changed.copy(reinterpret_cast<char*>(data), room);
} catch (const prof::Error&) {
  return LLVMFuzzerMutate(data, size, room);
}

void prof::test::try_input(std::string_view bytes) {
  Profile profile = store::parse(bytes, "fuzz").profile;
  separate_earlier_code(profile);
  // One way of showing it for each input keeps the runs short.
  std::size_t choice = std::hash<std::string_view>()(bytes);
  const auto pick = [&](std::size_t count) { return std::exchange(choice, choice / count) % count; };
  Filter filter;
  filter.keeps_joins = pick(2) == 0;
  filter.keeps_library_code = pick(2) == 0;
  if (const auto metric = static_cast<MetricId>(pick(profile.metrics.size())); is_event(metric))
    filter.event = profile.metrics[metric].name;
  if (!profile.modules.empty() && pick(2) == 0)
    filter.modules.push_back(profile.modules[static_cast<ModuleId>(pick(profile.modules.size()))].path);
  if (profile.calls.is_timed && !profile.calls.functions.empty() && pick(2) == 0) {
    const Functions functions(profile);
    const ProbedFunction& probed = profile.calls.functions[pick(profile.calls.functions.size())];
    filter.functions.push_back(functions[functions.host_of(probed.entry)].name);
    filter.slower_than = std::chrono::microseconds(pick(500));
  }
  if (pick(2) == 0) {
    constexpr std::array views{hotspots_view, top_down_view, bottom_up_view, gprof_view,
                               summary_view,  calls_view,    slow_view};
    const auto format = static_cast<Format>(pick(3));
    views[pick(views.size())](Selection(profile, filter), {format, {pick(2) * 40 + 40}});
    return;
  }
  filter.measure = Measure::Running;
  const Selection selection(profile, filter);
  constexpr std::array exports{to_folded,
                               to_gprof_cc,
                               to_pprof,
                               to_firefox,
                               to_speedscope,
                               to_callgrind,
                               to_svg,
                               +[](const Selection& chosen) { return to_html(chosen, {}); },
                               +[](const Selection& chosen) { return to_gmon(chosen, true); }};
  exports[pick(exports.size())](selection);
}
