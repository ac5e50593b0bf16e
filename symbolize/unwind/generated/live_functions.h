#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/base/clock.h"
#include "core/record/generated_code.h"
#include "symbolize/runtime/dotnet/dotnet_client.h"
#include "symbolize/unwind/generated/generated_function.h"
#include "symbolize/unwind/walk.h"

namespace prof {

// The functions that one process has at the moment, by address: .NET's methods, and those with registered tables.
// Generated code can be freed and its place taken, so each is compared with the memory from time to time. It is not
// known which of the two a sample was in that was taken before the change was seen, so it is given neither.
class LiveFunctions {
 public:
  struct Function {
    AddressRange range;
    std::optional<GeneratedFunction> code;  // a precompiled method's is in its image
    std::optional<NamedMethod> method;
    std::uint64_t serial = 0;
    TimePoint checked;
    TimePoint expires = TimePoint::max();
  };

  LiveFunctions(GeneratedCode& process, std::vector<std::string> symbol_paths, const TimeSource& time)
      : process_(process), time_(time), dotnet_(process, std::move(symbol_paths), time) {}

  // Null if there is none. It asks the process if need be, and lasts until the next call.
  const Function* find(const Walk& walk, std::uint64_t address);
  // Only among those that have been found.
  const Function* known_at(std::uint64_t address) const;
  DotnetClient& dotnet() { return dotnet_; }

 private:
  std::optional<Function> ask(const Walk& walk, std::uint64_t address);
  bool has_been_replaced(Function& function);
  RemoteMemory memory() const;

  GeneratedCode& process_;
  const TimeSource& time_;
  DotnetClient dotnet_;
  std::map<std::uint64_t, Function> functions_;  // by start
  std::map<std::uint64_t, TimePoint> misses_;    // when each address may be asked for again
  std::vector<std::pair<AddressRange, TimePoint>> doubtful_until_;
  std::uint64_t count_ = 0;
};

}  // namespace prof
