#include "core/record/source_table.h"

#include <set>

#include "core/record/jit_files.h"

namespace prof {
namespace {

// A build runs the same compiler again and again, and its rules are worth keeping in between. This is also longer than
// the LiveJoiner holds a frame.
constexpr std::chrono::seconds longest_unmapped{2};

}  // namespace

void SourceTable::release_unmapped(Nanoseconds time) {
  for (auto entry = sources_.begin(); entry != sources_.end();) {
    KnownSource& known = entry->second;
    known.unmapped_since =
        known.owner.use_count() == 1 ? std::optional(known.unmapped_since.value_or(time)) : std::nullopt;
    const bool is_forgotten =
        time - known.unmapped_since.value_or(time) > longest_unmapped && unwinder_->forget(*known.owner);
    entry = is_forgotten && !known.module ? sources_.erase(entry) : std::next(entry);
  }
}

ModuleId SourceTable::module_of(ModuleSource* source) {
  std::optional<ModuleId>& module = sources_[source].module;
  if (module) return *module;
  const std::optional<Module> own = source ? source->description() : Module{.path = "[unknown]"};
  return *(module = interner_.intern(own ? *own : unwinder_->describe(*source)));
}

ModuleId SourceTable::kernel_module_at(std::uint64_t address) {
  const auto code = std::find_if(kernel_code_.rbegin(), kernel_code_.rend(),
                                 [&](const KernelCode& known) { return known.found.range.contains(address); });
  if (code == kernel_code_.rend()) return module_of(nullptr);
  if (!code->module) code->module = interner_.intern(code->found.module);
  return *code->module;
}

void SourceTable::end_jit_requests() {
  for (const auto& [source, known] : sources_) {
    if (auto* files = dynamic_cast<JitFiles*>(source); files && known.module) files->end_requests();
  }
}

std::vector<std::string> SourceTable::name_jit_code(Profile& profile, TimePoint start, JitNaming naming) {
  std::vector<std::string> caveats;
  std::map<ModuleId, std::set<std::uint64_t>> addresses;
  for (const Frame& frame : profile.frames) {
    if (profile.modules[frame.module].kind() == ModuleKind::Jit) addresses[frame.module].insert(frame.lookup_address());
  }
  for (const auto& [source, known] : sources_) {
    const auto sampled = known.module ? addresses.find(*known.module) : addresses.end();
    if (sampled == addresses.end()) continue;
    const std::vector<std::uint64_t> ascending(sampled->second.begin(), sampled->second.end());
    std::optional<GeneratedNames> names = unwinder_->name_generated(*source, ascending, start, naming);
    if (!names) continue;
    profile.symbols[sampled->first] = std::move(names->symbols);
    std::ranges::move(names->caveats, std::back_inserter(caveats));
  }
  return caveats;
}

std::map<ModuleId, HeldFiles> SourceTable::held_files() const {
  std::map<ModuleId, HeldFiles> files;
  for (const auto& [source, known] : sources_) {
    if (source && known.module) files.emplace(*known.module, source->held_files());
  }
  return files;
}

}  // namespace prof
