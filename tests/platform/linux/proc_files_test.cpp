#include "platform/linux/processes/proc_files.h"

#include "tests/support/catch.h"

namespace prof::platform {
namespace {

TEST_CASE("a line of /proc/PID/maps keeps the blanks in its path") {
  const auto regions = parse_regions(
      "7f00-8f00 r-xp 00001000 fe:00 42      /opt/my lib.so (deleted)\n9000-a000 rw-p 00000000 00:00 0 \n");
  CHECK(regions ==
        std::vector<MemoryRegion>{{0x7f00, 0x8f00, 0x1000, 42, true, "/opt/my lib.so (deleted)"}, {0x9000, 0xa000}});
}

TEST_CASE("stolen time is the eighth figure of /proc/stat, in hundredths of a second") {
  CHECK(parse_stolen_time("cpu  1 2 3 4 5 6 7 250 9 10\ncpu0 1 2 3 4 5 6 7 100 9 10\n") ==
        std::chrono::milliseconds(2500));
  CHECK(parse_stolen_time("").count() == 0);
}

}  // namespace
}  // namespace prof::platform
