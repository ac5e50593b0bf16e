#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/profile/module.h"
#include "core/profile/symbols.h"
#include "core/record/module_source.h"

namespace prof {

// How much of a module's files to read. Less is tried after more has crashed the reader.
enum class ReadingDepth : std::uint8_t { DebugInformation, SymbolTables, Exports };

struct SymbolRequest {
  Module module;
  HeldFiles held;                              // empty after the recording
  std::vector<std::string> symbol_paths;       // the user's own folders and servers
  std::vector<std::string> program_folders;    // of the programs that had the module loaded
  std::vector<std::uint64_t> addresses;        // ascending
  std::vector<std::uint64_t> function_starts;  // some, from the unwind tables; ascending

  // Also list every function of the module, unless it has more than this many.
  std::uint64_t function_list_limit = 0;

  bool is_named = false;    // by the user, so it is theirs whoever made it
  bool is_hurried = false;  // a recording is waiting to end, so a server that the user did not name gets little time
  bool is_offline = false;  // no server or network share is contacted
  ReadingDepth depth = ReadingDepth::DebugInformation;

  bool operator==(const SymbolRequest&) const = default;
};

// Finds a module's names. It uses a file only if that matches the module's identity, and reports a file that it
// cannot use in the result, not by throwing. Safe to call from several threads.
class Symbolizer {
 public:
  virtual ~Symbolizer() = default;

  // Tells that a module will be resolved later, with these addresses and more. It returns at once.
  virtual void prepare(SymbolRequest request) = 0;
  // Nothing when the user interrupted the search, so that it can be made again later.
  virtual std::optional<ModuleSymbols> resolve(const SymbolRequest& request) = 0;
  // How many modules to resolve at once. Each can hold a large debug file in memory.
  virtual std::size_t most_at_once() const { return 1; }
};

}  // namespace prof
