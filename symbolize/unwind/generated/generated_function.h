#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/address_range.h"
#include "core/record/remote_memory.h"
#include "symbolize/unwind/pdata/pdata_rule.h"

namespace prof {

// A function that a Windows process made at run time, with copies of all that unwinding needs. These throw Error for
// memory that cannot be read, or that makes no sense.
class GeneratedFunction {
 public:
  // The entries are its own, and their addresses count from `base`. With none, its callers cannot be found.
  GeneratedFunction(RemoteMemory& memory, AddressRange range, std::uint64_t base,
                    const std::vector<FunctionEntry>& entries);

  // A method that .NET's JIT compiled. Its entries are in a header, which is trusted only if it has the descriptor.
  static GeneratedFunction of_jitted_method(RemoteMemory& memory, AddressRange range, std::uint64_t descriptor);
  // From the list of tables that starts at `list`. Nothing if none has the address.
  static std::optional<GeneratedFunction> registered_at(RemoteMemory& memory, std::uint64_t list,
                                                        std::uint64_t address);

  AddressRange range() const { return range_; }
  // True only if other code is there now: memory that cannot be read may be that of a process that has just ended.
  bool is_replaced(RemoteMemory& memory) const;
  std::string_view code_before(std::uint64_t address) const;
  std::optional<PdataRule> rule_at(std::uint64_t address, bool is_return_address) const;

 private:
  // Its body, or a funclet.
  struct Part {
    AddressRange range;
    UnwindChain chain;
  };

  AddressRange range_;
  std::string code_;
  std::vector<Part> parts_;
};

}  // namespace prof
