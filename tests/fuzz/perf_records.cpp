// A ring's records, and what is made of them up to the recorder's queue.

#include "core/record/perf/perf_records.h"

#include "core/base/byte_reader.h"
#include "core/record/perf/perf_abi.h"
#include "core/record/perf/task_tracker.h"
#include "tests/fuzz/fuzz_target.h"

void prof::test::try_input(std::string_view bytes) {
  EventQueue events;
  TaskTracker tasks(events, std::chrono::milliseconds(1));
  const EventStreams streams{{1, {event_metric(0)}}, {2, {event_metric(1), 97}}};
  tasks.start_waits({});
  for (ByteReader in(bytes); !in.at_end();) {
    const auto header = ByteReader(in).fixed<perf_abi::Header>();
    if (std::optional<PerfRecord> record = parse_perf_record(in.bytes(header.size), {}, streams)) tasks.handle(*record);
  }
}
