#include "core/query/functions.h"

#include <fmt/core.h>

#include "core/query/function_labels.h"

namespace prof {

Functions::Functions(const Profile& profile) : profile_(profile) {
  excluded_ = place_of(functions_.add({"[excluded]"}));
  for (const Frame& frame : profile.frames) {
    add_frame(frame);
    frame_starts_.push_back(frame_places_.size());
  }
  add_kernel_stand_ins();
  // Those with code of their own that no frame is in.
  for (const auto& [module, symbols] : profile.symbols) {
    for (const SymbolId symbol : symbols.symbols.ids()) {
      if (symbols.symbols[symbol].size > 0) function_of(module, symbols, symbol, false);
    }
  }
}

void Functions::add_frame(const Frame& frame) {
  if (const auto symbols = profile_.symbols.find(frame.module); symbols != profile_.symbols.end()) {
    const ModuleSymbols& names = symbols->second;
    if (const auto chain = names.locations.find(frame.lookup_address()); chain != names.locations.end()) {
      for (auto location = chain->second.rbegin(); location != chain->second.rend(); ++location) {
        const FunctionId function =
            function_of(frame.module, names, location->symbol, location != chain->second.rbegin());
        frame_places_.push_back(
            place_of(function, location->file ? &names.files[*location->file] : nullptr, location->line));
      }
      return;
    }
  }
  // Code in no file has addresses that mean nothing afterwards, so it is one function.
  const Module& module = profile_.modules[frame.module];
  const std::uint64_t start = module.has_binary() ? frame.function_start.value_or(frame.address) : 0;
  const auto [entry, is_new] = unnamed_.try_emplace({frame.module, start});
  if (is_new) {
    std::string label =
        module.has_binary() ? fmt::format("{}+{:#x}", module.name(), start) : std::string(module.name());
    entry->second = functions_.add({.name = std::move(label), .module = frame.module, .start = start});
  }
  frame_places_.push_back(place_of(entry->second));
}

void Functions::add_kernel_stand_ins() {
  std::map<std::string, PlaceId> by_label;
  std::optional<ModuleId> kernel;
  for (const ModuleId module : profile_.modules.ids()) {
    if (!kernel && profile_.modules[module].kind() == ModuleKind::Kernel) kernel = module;
  }
  for (const FrameId frame : profile_.frames.ids()) {
    if (profile_.modules[profile_.frames[frame].module].kind() != ModuleKind::Kernel) continue;
    const auto [stand_in, is_new] = kernel_stand_ins_.try_emplace(host_of(frame));
    if (!is_new) continue;
    const KernelEntry entry = kernel_entry_of(functions_[host_of(frame)].name);
    const auto [known, is_new_label] = by_label.try_emplace(entry.label);
    if (is_new_label) known->second = place_of(functions_.add({entry.label, kernel}));
    stand_in->second = {entry.clue, known->second};
  }
}

FunctionId Functions::function_of(ModuleId module, const ModuleSymbols& symbols, SymbolId symbol, bool is_inlined) {
  const Symbol& named = symbols.symbols[symbol];
  const auto [entry, is_new] = named_.try_emplace({&named, is_inlined});
  if (is_new) {
    const std::string_view file = named.file ? std::string_view(symbols.files[*named.file].path) : std::string_view();
    entry->second = functions_.add({named.name, module, is_inlined, &named, file, is_inlined ? 0 : named.start});
  }
  return entry->second;
}

PlaceId Functions::place_of(FunctionId function, const SourceFile* file, std::uint32_t line) {
  const auto [entry, is_new] = known_places_.try_emplace({function, file, line});
  if (is_new) entry->second = places_.add({function, file, line});
  return entry->second;
}

std::span<const PlaceId> Functions::places_of(FrameId frame) const {
  const std::size_t start = frame_starts_[number(frame)];
  return std::span(frame_places_).subspan(start, frame_starts_[number(frame) + 1] - start);
}

const FunctionLabels& Functions::labels(bool full_names) const {
  std::shared_ptr<const FunctionLabels>& labels = labels_[full_names ? 1 : 0];
  if (!labels) labels = std::make_shared<FunctionLabels>(*this, full_names);
  return *labels;
}

std::string_view Functions::module_name(FunctionId id) const {
  const std::optional<ModuleId> module = functions_[id].module;
  return module ? profile_.modules[*module].name() : std::string_view();
}

}  // namespace prof
