#include "symbolize/runtime/jit/jit_catalog.h"

#include <fmt/core.h>

#include "symbolize/runtime/jit/jit_symbols.h"

namespace prof {

JitCatalog::Found JitCatalog::find(std::uint64_t address, TimePoint sample_time) {
  // Samples come some milliseconds late, and several at a time, so one reading serves many.
  if (sample_time >= last_reading_) {
    last_reading_ = time_.now();
    follower_.read(files_.perf_map(), perf_map_.functions());
    read_jitdumps();
    files_.want_names();
  }
  for (ListedJitdump& jitdump : jitdumps_) {
    if (const JitFunction* function = jitdump.list.find(address, sample_time)) return {function, &jitdump.file};
  }
  return {perf_map_.find(address, sample_time)};
}

void JitCatalog::read_jitdumps() {
  for (std::shared_ptr<GrowingFile>& file : files_.take_jitdumps()) jitdumps_.push_back({{std::move(file), time_}});
  for (ListedJitdump& jitdump : jitdumps_) jitdump.file.read(jitdump.list.functions());
}

GeneratedNames JitCatalog::finish(std::span<const std::uint64_t> addresses, TimePoint recording_start) {
  follower_.read_to_end(files_.perf_map(), perf_map_.functions());
  read_jitdumps();
  return names_so_far(addresses, recording_start);
}

GeneratedNames JitCatalog::names_so_far(std::span<const std::uint64_t> addresses, TimePoint recording_start) {
  GeneratedNames names;
  JitSymbolsBuilder builder(names.symbols, recording_start);
  for (ListedJitdump& jitdump : jitdumps_) builder.add(jitdump.list, &jitdump.file, addresses);
  builder.add(perf_map_, nullptr, addresses);
  give_verdict(names);
  return names;
}

void JitCatalog::give_verdict(GeneratedNames& names) {
  const std::string obstacle = files_.obstacle();
  ModuleSymbols& symbols = names.symbols;
  const std::string map_path = std::get<JitOrigin>(files_.description().value().origin).perf_map_path;
  if (!perf_map_.functions().empty()) symbols.source = map_path;
  for (ListedJitdump& jitdump : jitdumps_) {
    if (!jitdump.list.functions().empty()) symbols.source = jitdump.file.path();
    if (const std::string problem = jitdump.file.problem(); !problem.empty()) {
      symbols.tried.push_back({jitdump.file.path(), problem});
      names.caveats.push_back(fmt::format("{}: {}", jitdump.file.path(), problem));
    }
  }
  if (!obstacle.empty()) {
    symbols.tried.push_back({map_path, obstacle});
    names.caveats.push_back((symbols.source.empty() ? "[jit] has no names: " : "[jit] is not fully named: ") +
                            obstacle);
  }
  if (!symbols.source.empty()) {
    symbols.status = symbols.files.size() > 0 ? SymbolStatus::Full : SymbolStatus::NamesOnly;
    return;
  }
  if (obstacle.empty()) {
    symbols.tried.push_back({map_path, files_.perf_map()
                                           ? "it lists no code"
                                           : "the process wrote no such file that belongs to its user or to root; prof "
                                             "asks a JVM or .NET for one only once it is a second old"});
  }
  symbols.advice =
      "this code was made at run time; have the runtime name it: node --perf-basic-prof, DOTNET_PerfMapEnabled=1, "
      "java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit, or python -X perf";
}

}  // namespace prof
