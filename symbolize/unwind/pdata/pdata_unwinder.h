#pragma once

#include <optional>
#include <unordered_map>

#include "core/record/unwinder.h"
#include "symbolize/unwind/pdata/function_table.h"

namespace prof {

// Unwinds the stacks of x86-64 Windows from each module's .pdata. It assumes that a mapping is a whole image.
// The stack is truncated at code in no module, at a module that cannot be read, and at a damaged record.
class PdataUnwinder final : public Unwinder {
 public:
  StackEnd unwind(const AddressSpace& space, const ThreadSnapshot& thread, std::vector<UnwoundFrame>& frames) override;
  Module describe(ModuleSource& source) override { return load(source).description; }

 private:
  struct LoadedModule {
    Module description;
    std::optional<FunctionTable> table;  // none when the file cannot be read
  };

  const LoadedModule& load(ModuleSource& source);
  bool can_be_return_address(const AddressSpace& space, std::uint64_t address);

  std::unordered_map<const ModuleSource*, LoadedModule> modules_;
};

}  // namespace prof
