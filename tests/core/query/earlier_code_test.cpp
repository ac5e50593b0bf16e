#include "core/query/earlier_code.h"

#include "tests/support/catch.h"
#include "tests/support/profiles.h"

namespace prof::test {
namespace {

using namespace std::chrono_literals;

std::string names_on(const Profile& profile, StackId stack) {
  std::string names;
  for (; !is_root(stack); stack = profile.stacks[stack].caller) {
    const Frame& frame = profile.frames[profile.stacks[stack].frame];
    const ModuleSymbols& symbols = profile.symbols.at(frame.module);
    names.insert(0, ';' + symbols.symbols[symbols.locations.at(frame.lookup_address()).at(0).symbol].name);
  }
  return names;
}

TEST_CASE("samples from before an address was reused get the earlier name, in any order and at any depth") {
  Profile profile = profile_of({{"main;jit!last;leaf", 4}, {"main;jit!last", 1}, {"main;other", 1}});
  const Frame reused = profile.frames[profile.stacks[profile.samples[4].stack].frame];
  ModuleSymbols& symbols = profile.symbols.at(reused.module);
  for (const auto& [address, chain] : symbols.locations)
    symbols.earlier_code[address] = {{1s, {symbols.symbols.add({"first"})}}, {2s, {symbols.symbols.add({"second"})}}};
  const std::vector<Nanoseconds> times{1s, 2s, 999ms, 1500ms, 0s, 0s};
  for (std::size_t index = 0; index < times.size(); ++index) profile.samples.at(index).time = times[index];

  separate_earlier_code(profile);
  std::vector<std::string> stacks;
  stacks.reserve(profile.samples.size());
  for (const Sample& sample : profile.samples) stacks.push_back(names_on(profile, sample.stack));
  CHECK(stacks == std::vector<std::string>{";main;second;leaf", ";main;last;leaf", ";main;first;leaf",
                                           ";main;second;leaf", ";main;first", ";main;other"});
  CHECK(profile.samples[0].stack == profile.samples[3].stack);
  CHECK(symbols.earlier_code.empty());
}

}  // namespace
}  // namespace prof::test
