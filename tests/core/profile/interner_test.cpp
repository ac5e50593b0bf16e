#include "core/profile/interner.h"

#include "tests/support/catch.h"

namespace prof::test {
namespace {

TEST_CASE("frames that differ in any field get their own IDs, and keep them as the table grows") {
  std::vector<Frame> frames;
  for (std::uint64_t address = 0; address < 500; ++address) {
    frames.push_back({ModuleId{0}, address});
    frames.push_back({ModuleId{1}, address});
    frames.push_back({ModuleId{0}, address, 0});
    frames.push_back({ModuleId{0}, address, 0, true});
  }
  Profile profile;
  Interner interner(profile);
  for (int round = 0; round < 2; ++round) {
    for (std::size_t index = 0; index < frames.size(); ++index)
      REQUIRE(number(interner.intern(frames[index])) == index);
  }
  CHECK(std::vector(profile.frames.begin(), profile.frames.end()) == frames);
}

}  // namespace
}  // namespace prof::test
