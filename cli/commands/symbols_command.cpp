#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <memory>

#include "cli/child_symbolizer.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/open_recording.h"
#include "cli/query_options.h"
#include "core/base/text/path.h"
#include "core/base/text/replace.h"
#include "core/base/text/shell_word.h"
#include "core/base/text/split.h"
#include "core/query/health.h"
#include "core/record/naming.h"
#include "core/report/symbols_view.h"
#include "core/store/reader.h"
#include "core/store/writer.h"
#include "platform/output_file.h"
#include "symbolize/locate/open_binary.h"

namespace prof::cli {
namespace {

struct SymbolsOptions {
  std::string input = default_recording;
  std::vector<std::string> addresses;
  bool update = false;
  std::string format = "text";
  std::vector<std::string> symbol_paths;
  bool is_offline = false;
};

Choices<Format> formats() { return {"format", {{"text", Format::Text}, {"json", Format::Json}}}; }

std::vector<std::uint64_t> parse_addresses(const std::vector<std::string>& lists) {
  std::vector<std::uint64_t> addresses;
  for (const std::string& list : lists) {
    for (std::string_view text : split(list, ',')) {
      if (text.starts_with("0x") || text.starts_with("0X")) text.remove_prefix(2);
      const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), addresses.emplace_back(), 16);
      if (failure != std::errc() || end != text.data() + text.size()) {
        throw Error(fmt::format("--address needs hexadecimal numbers, not '{}'", list), "for example: --address 0x1a40",
                    ErrorKind::Usage);
      }
    }
  }
  return addresses;
}

void explain_binary(const SymbolsOptions& options, const ViewOptions& view) {
  if (options.update) throw Error("--update is for a recording, not a binary", "leave it out", ErrorKind::Usage);
  const std::vector<std::uint64_t> addresses = parse_addresses(options.addresses);
  std::error_code failure;
  std::string path = from_native_path(std::filesystem::canonical(to_native_path(options.input), failure));
  if (failure) path = options.input;
  SymbolRequest request{
      .module = describe_binary(path), .held = {path}, .symbol_paths = options.symbol_paths, .addresses = addresses};
  std::ranges::sort(request.addresses);
  request.addresses.erase(std::unique(request.addresses.begin(), request.addresses.end()), request.addresses.end());
  ModuleSymbols symbols = ChildSymbolizer(options.is_offline).resolve(request).value_or(ModuleSymbols{});
  // Advice is worded for a recording, and a binary has nothing to update.
  symbols.advice = replaced(symbols.advice, "prof symbols --update", "prof symbols " + shell_word(options.input));
  if (addresses.empty()) return print(symbols_view({{request.module, symbols}}, view));
  print(addresses_view(symbols, addresses, view));
  if (!symbols.advice.empty()) print_note(fmt::format("{}: {}", request.module.name(), symbols.advice));
}

// The recording's own bytes stay as they are, so nothing that a newer prof wrote is lost.
void store_names(const std::string& path, const std::string& bytes, const store::Recording& recording,
                 const std::vector<ModuleId>& changed) {
  std::map<ModuleId, ModuleSymbols> symbols;
  for (const ModuleId id : changed) symbols[id] = recording.profile.symbols.at(id);
  platform::OutputFile file(path, platform::Access::OwnerOnly, platform::OutputFile::Earlier::Replace);
  file.write(bytes);
  store::append_symbols(symbols, recording.next_sequence, file);
  file.publish();
}

void explain_recording(const SymbolsOptions& options, const ViewOptions& view) {
  if (options.update) platform::refuse_live_file(options.input);
  const std::string bytes = store::read_bytes(options.input);
  if (!options.addresses.empty())
    throw Error("--address is for a binary, not a recording", "for example: prof symbols foo.dll --address 0x1a40",
                ErrorKind::Usage);
  store::Recording recording = store::parse(bytes, options.input);
  for (const std::string& warning : recording.warnings) print_warning(warning);
  Profile& profile = recording.profile;
  ChildSymbolizer symbolizer(options.is_offline);
  const std::vector<ModuleId> improved =
      name_frames(profile, symbolizer, {.symbol_paths = options.symbol_paths, .seeks_better = true});
  if (options.update && !improved.empty()) store_names(options.input, bytes, recording, improved);

  for (auto& [module, symbols] : profile.symbols) symbols.advice = naming_recording(symbols.advice, options.input);
  std::vector<Verdict> verdicts;
  for (const ModuleShare& entry : module_shares(profile)) {
    if (!profile.symbols.contains(entry.module)) continue;
    verdicts.push_back(
        {profile.modules[entry.module], profile.symbols[entry.module], entry.share, entry.share_on_stack});
  }
  print(symbols_view(verdicts, view));
  if (options.update) {
    print_status(improved.empty() ? "no better names were found, and the recording is unchanged"
                                  : fmt::format("stored better names for {} in {}", counted(improved.size(), "module"),
                                                options.input));
  } else if (!improved.empty()) {
    print_note(fmt::format("the recording itself lacks these names for {}: add --update to store them",
                           counted(improved.size(), "module")));
  }
}

int run(const SymbolsOptions& options) {
  const ViewOptions view{formats().parse(options.format), output_style()};
  (looks_like_binary(options.input) ? explain_binary : explain_recording)(options, view);
  return 0;
}

}  // namespace

Command symbols_command() {
  const auto options = std::make_shared<SymbolsOptions>();
  return {.name = "symbols",
          .summary = "Say where each module's names came from, or why it has none",
          .options = {{"FILE", "", "A recording (default prof.data), or a program, library or PDB", &options->input},
                      {"-i,--input", "FILE", "The same, as perf has it", &options->input},
                      {"--update", "", "Store better names in the recording", &options->update},
                      {"--address", "HEX", "Look up an RVA or ELF virtual address in a binary", &options->addresses},
                      format_option(formats(), options->format),
                      symbol_path_option(options->symbol_paths),
                      offline_option(options->is_offline)},
          .examples =
              "  prof symbols                    every module of prof.data\n"
              "  prof symbols foo.dll            before recording: will it have names?\n"
              "  prof symbols customer.data --update --symbol-path build/release\n"
              "  prof symbols libfoo.so --address 0x1a40\n",
          .run = [options] { return run(*options); }};
}

}  // namespace prof::cli
