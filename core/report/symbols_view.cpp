#include "core/report/symbols_view.h"

#include <fmt/core.h>

#include "core/base/text/printable.h"
#include "core/query/health.h"

namespace prof {
namespace {

std::string identity_of(const Module& module) {
  if (module.identity().empty()) return {};
  if (module.linker_id().empty()) return fmt::format("hash {}", module.identity());
  if (module.kind() == ModuleKind::Pe) return fmt::format("GUID {} age {}", module.pe().pdb.guid, module.pe().pdb.age);
  return fmt::format("build ID {}", module.linker_id());
}

std::string text_of(const Verdict& verdict, const TextStyle& style) {
  const ModuleSymbols& symbols = verdict.symbols;
  std::string title = fmt::format("{}: {}", verdict.module.name(), status_name(symbols.status));
  if (verdict.share)
    title += fmt::format(" ({:.1f}% of the samples; on the stack in {:.1f}%)", 100 * *verdict.share,
                         100 * verdict.share_on_stack);
  std::string text = paragraph(title, style, symbols.status == SymbolStatus::Full ? Tone::Good : Tone::Bold);
  const auto add = [&](const char* name, const std::string& value, Tone tone) {
    if (!value.empty()) text += paragraph(fmt::format("  {:<8}{}", name, value), style, tone);
  };
  const std::string identity = identity_of(verdict.module);
  if (verdict.module.has_binary())
    add("binary", identity.empty() ? verdict.module.path : fmt::format("{} ({})", verdict.module.path, identity),
        Tone::Dim);
  for (const FailedAttempt& attempt : symbols.tried) add("tried", attempt.path + ": " + attempt.reason, Tone::Dim);
  add("names", symbols.source, Tone::Plain);
  add("advice", symbols.advice, Tone::Plain);
  return text;
}

}  // namespace

std::string symbols_view(const std::vector<Verdict>& verdicts, const ViewOptions& options) {
  std::string text;
  std::vector<Record> modules;
  for (const Verdict& verdict : verdicts) {
    text += (text.empty() ? "" : "\n") + text_of(verdict, options.style);
    std::vector<Record> tried;
    tried.reserve(verdict.symbols.tried.size());
    for (const FailedAttempt& attempt : verdict.symbols.tried)
      tried.push_back({{"path", attempt.path}, {"reason", attempt.reason}});
    modules.push_back({{"name", std::string(verdict.module.name())},
                       {"path", verdict.module.path},
                       {"identity", text_or_null(identity_of(verdict.module))},
                       {"share", verdict.share ? Value(*verdict.share) : Value()},
                       {"status", std::string(status_name(verdict.symbols.status))},
                       {"source", text_or_null(verdict.symbols.source)},
                       {"tried", std::move(tried)},
                       {"advice", text_or_null(verdict.symbols.advice)}});
  }
  return options.format == Format::Text ? text : to_json({{"modules", std::move(modules)}});
}

std::string addresses_view(const ModuleSymbols& symbols, const std::vector<std::uint64_t>& addresses,
                           const ViewOptions& options) {
  const std::vector<Location> no_frames;
  std::string text;
  std::vector<Record> records;
  for (const std::uint64_t address : addresses) {
    const auto found = symbols.locations.find(address);
    const std::vector<Location>& chain = found == symbols.locations.end() ? no_frames : found->second;
    std::vector<Record> frames;
    for (const Location& location : chain) {
      const Symbol& symbol = symbols.symbols[location.symbol];
      const std::string_view file = location.file ? std::string_view(symbols.files[*location.file].path) : "";
      if (options.format == Format::Json) {
        frames.push_back({{"function", symbol.name},
                          {"file", text_or_null(file)},
                          {"line", location.line ? count_value(location.line) : Value()}});
        if (!symbol.folded_with.empty()) frames.back().push_back({"folded_with", symbol.folded_with});
        continue;
      }
      std::string line =
          &location == chain.data() ? fmt::format("{:#x}  {}", address, symbol.name) : "  inlined into " + symbol.name;
      if (!file.empty()) line += fmt::format(" at {}:{}", file, location.line);
      for (const std::string& other : symbol.folded_with) line += fmt::format(" [folded with {}]", other);
      text += printable(line) + '\n';
    }
    if (chain.empty()) text += fmt::format("{:#x}  has no name\n", address);
    records.push_back({{"address", fmt::format("{:#x}", address)}, {"frames", std::move(frames)}});
  }
  return options.format == Format::Text ? text : to_json({{"addresses", std::move(records)}});
}

}  // namespace prof
