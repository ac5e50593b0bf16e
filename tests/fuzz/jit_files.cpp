// Jitdumps with their unwind data, perf maps, and what a runtime answers when it is asked for one.

#include <algorithm>

#include "core/record/map_requests/dotnet_request.h"
#include "core/record/map_requests/jvm_request.h"
#include "symbolize/runtime/jit/jit_catalog.h"
#include "symbolize/unwind/cfi/loose_eh_frame.h"
#include "tests/fuzz/fuzz_target.h"
#include "tests/support/fake_jit_files.h"
#include "tests/support/manual_time.h"

void prof::test::try_input(std::string_view bytes) {
  has_dotnet_succeeded(bytes);
  reason_not_to_ask(dotnet_version_in(bytes));
  jvm_failure(bytes);
  reason_not_to_signal({.is_started_by_launcher = true, .catches_quit = true, .counters = std::string(bytes)});

  ManualTime time;
  const TimePoint start = time.now();
  FakeJitFiles files;
  files.map = std::make_shared<FakeFile>(bytes.substr(0, bytes.size() / 2));
  files.new_jitdumps = {files.map};
  JitCatalog catalog(files, time);
  catalog.find(0, start);
  time.pass(std::chrono::seconds(1));
  files.map->bytes = bytes;

  JitFunctions functions;
  Jitdump(files.map, time).read(functions);
  PerfMapFollower(time).read_to_end(files.map, functions);
  std::vector<std::uint64_t> addresses;
  for (const JitFunction& function : functions) {
    const std::uint64_t address = addresses.emplace_back(function.range.start + function.range.size() / 2);
    if (const JitCatalog::Found found = catalog.find(address, time.now()); found.jitdump) {
      const AddressRange code = found.function->range;
      rule_from_eh_frame(found.jitdump->eh_frame_of(*found.function), code.size(), address - code.start);
    }
    time.pass(std::chrono::milliseconds(1));
  }
  std::ranges::sort(addresses);
  catalog.finish(addresses, start);
}
