#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/base/clock.h"
#include "core/record/address_space.h"
#include "core/record/generated_code.h"
#include "symbolize/runtime/dotnet/named_method.h"

namespace prof {

// Asks a helper process about the methods of one .NET process. It starts the helper when that process has a runtime.
// One that crashes or takes too long is started again a few times; after that, there are no more names.
class DotnetClient {
 public:
  DotnetClient(GeneratedCode& process, std::vector<std::string> symbol_paths, const TimeSource& time)
      : process_(process), symbol_paths_(std::move(symbol_paths)), time_(time) {}

  // Nothing for an address in no method, and after a failure. It waits for the answer.
  std::optional<NamedMethod> method_at(const AddressSpace& space, std::uint64_t address);
  void expect_changes() { expects_changes_ = true; }
  // The result refers to this object.
  NamedFrame frame_in(const NamedMethod& method, std::uint64_t address);

  bool has_runtime() const { return runtime_.has_value(); }
  // Why there will be no more names, in the style of a note. It is given once.
  std::optional<std::string> take_failure();
  // Why some of the runtime's code has no name.
  std::string account_of_stubs() const;
  void close();

 private:
  std::optional<Mapping> find_runtime(const AddressSpace& space);
  MethodAnswer ask(const Mapping& runtime, std::uint64_t address);
  void fail(const std::string& reason);

  GeneratedCode& process_;
  std::vector<std::string> symbol_paths_;
  const TimeSource& time_;
  std::optional<Mapping> runtime_;
  std::size_t searched_mappings_ = 0;
  std::unique_ptr<HelperProcess> helper_;
  int starts_ = 0;
  bool expects_changes_ = false;
  bool is_closed_ = false;
  bool has_ended_ = false;  // the process has
  int late_lookups_ = 0;
  std::string failure_;
  bool has_told_failure_ = false;
  std::map<std::string, RuntimeModule> assemblies_;
};

}  // namespace prof
