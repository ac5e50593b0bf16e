#include "symbolize/runtime/dotnet/method_namer.h"

#include <algorithm>

#include "symbolize/runtime/dotnet/method_name.h"

namespace prof {
namespace {

using Points = std::vector<PortablePdb::SequencePoint>;

// A function has one file here, so the lines that a method has in another are left out.
std::uint32_t line_at(const Points& points, std::uint32_t il_offset) {
  if (il_offset == ManagedMethod::no_mapping) return 0;
  if (il_offset == ManagedMethod::prolog) return points.front().line;
  const auto after = std::ranges::upper_bound(points, il_offset, {}, &PortablePdb::SequencePoint::il_offset);
  const PortablePdb::SequencePoint& point = after == points.begin() ? points.front() : *std::prev(after);
  return point.document == points.front().document ? point.line : 0;
}

void add_lines(NamedMethod& named, const ManagedMethod& method, const PortablePdb& pdb, ManagedRuntime& runtime) {
  const Points points = pdb.sequence_points(method.token);
  if (points.empty()) return;
  named.function.file = pdb.document(points.front().document);
  named.function.function_line = points.front().line;
  for (const auto& [address, il_offset] : runtime.il_offsets(method)) named.lines[address] = line_at(points, il_offset);
}

}  // namespace

// The library is meant for a process that is stopped, and keeps all that it reads. That is stale for code that has been
// compiled since, and for a dynamic method, whose descriptor is used again when it is freed.
std::optional<ManagedMethod> MethodNamer::find(const MethodQuestion& question) {
  const auto look_up = [&] {
    std::optional<ManagedMethod> method = runtime_.method_at(question.address);
    return method && method->code.contains(question.address) ? method : std::nullopt;
  };
  if (!question.expects_changes) {
    if (std::optional<ManagedMethod> method = look_up(); method && !method->is_dynamic) return method;
  }
  runtime_.flush();
  return look_up();
}

const AssemblySymbols& MethodNamer::symbols_of(const ManagedMethod& method) {
  const auto [entry, is_new] = assemblies_.try_emplace({method.assembly_path, method.assembly_timestamp});
  if (is_new && method.assembly_path.empty()) {
    entry->second.verdict = {.status = SymbolStatus::NamesOnly,
                             .source = "the .NET runtime, while recording",
                             .advice = "these assemblies were made or loaded in memory, so no PDB can be found"};
  } else if (is_new) {
    entry->second = find_assembly_symbols(method.assembly_path, method.assembly_timestamp, symbol_paths_);
  }
  return entry->second;
}

std::optional<NamedMethod> MethodNamer::answer(const MethodQuestion& question) {
  const std::optional<ManagedMethod> method = find(question);
  if (!method) return std::nullopt;
  const AssemblySymbols& symbols = symbols_of(*method);
  NamedMethod named{.code = method->code,
                    .descriptor = method->descriptor,
                    .is_dynamic = method->is_dynamic,
                    .assembly = {method->assembly_path.empty() ? "[dynamic]" : method->assembly_path, symbols.verdict},
                    .function = {readable_method_name(method->name)}};
  if (symbols.pdb && !method->is_dynamic && !method->is_cold_part) add_lines(named, *method, *symbols.pdb, runtime_);
  return named;
}

}  // namespace prof
