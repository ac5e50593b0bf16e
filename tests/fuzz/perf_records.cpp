// A ring's records, and what is made of them up to the recorder's queue.

#include "platform/linux/sampling/perf/perf_records.h"

#include "core/base/byte_reader.h"
#include "platform/linux/sampling/perf/task_tracker.h"
#include "tests/fuzz/fuzz_target.h"

void prof::test::try_input(std::string_view bytes) {
  EventQueue events;
  platform::TaskTracker tasks(events);
  for (ByteReader in(bytes); !in.at_end();) {
    const auto header = ByteReader(in).fixed<perf_event_header>();
    if (std::optional<platform::PerfRecord> record = platform::parse_perf_record(in.bytes(header.size)))
      tasks.handle(*record);
  }
}
