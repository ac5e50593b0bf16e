#pragma once

#include <map>
#include <span>
#include <string>
#include <unordered_map>

#include "core/profile/symbols.h"
#include "symbolize/runtime/jit/jit_list.h"
#include "symbolize/runtime/jit/jitdump.h"

namespace prof {

// Names the sampled addresses of generated code, each for every part of the recording. The first function that is known
// at an address is taken to have been there from the start, as a runtime that is asked late lists old code as new.
class JitSymbolsBuilder {
 public:
  JitSymbolsBuilder(ModuleSymbols& symbols, TimePoint recording_start) : symbols_(symbols), start_(recording_start) {}

  // Names those of the ascending addresses that have no name yet. The jitdump is null for a perf map's list.
  void add(const JitList& list, Jitdump* jitdump, std::span<const std::uint64_t> addresses);

 private:
  void add_history(std::uint64_t address, std::span<const JitFunction* const> history, Jitdump* jitdump);
  Location locate(const JitFunction& function, std::uint64_t address, Jitdump* jitdump);
  SymbolId symbol_for(const std::string& name, AddressRange range);
  SourceFileId file_for(const std::string& path);

  ModuleSymbols& symbols_;
  TimePoint start_;
  std::unordered_map<std::string, SymbolId> symbols_by_name_;
  std::unordered_map<std::string, SourceFileId> files_;
  std::map<std::pair<const Jitdump*, std::uint64_t>, JitLines> lines_;  // by their record
};

}  // namespace prof
