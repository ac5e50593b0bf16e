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

}  // namespace
}  // namespace prof::platform
