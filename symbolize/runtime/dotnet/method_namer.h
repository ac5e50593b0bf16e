#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/record/managed_runtime.h"
#include "symbolize/runtime/dotnet/assembly_symbols.h"
#include "symbolize/runtime/dotnet/named_method.h"

namespace prof {

// The helper's end of DotnetClient: it asks the runtime, and adds lines from each assembly's PDB.
class MethodNamer {
 public:
  MethodNamer(ManagedRuntime& runtime, std::vector<std::string> symbol_paths)
      : runtime_(runtime), symbol_paths_(std::move(symbol_paths)) {}

  std::optional<NamedMethod> answer(const MethodQuestion& question);

 private:
  std::optional<ManagedMethod> find(const MethodQuestion& question);
  const AssemblySymbols& symbols_of(const ManagedMethod& method);

  ManagedRuntime& runtime_;
  std::vector<std::string> symbol_paths_;
  std::map<std::pair<std::string, std::uint32_t>, AssemblySymbols> assemblies_;
};

}  // namespace prof
