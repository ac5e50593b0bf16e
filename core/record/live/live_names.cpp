#include "core/record/live/live_names.h"

#include <algorithm>

#include "core/query/module_owner.h"
#include "core/record/naming.h"

namespace prof {
namespace {

// Up to this many of a module's addresses are kept however long ago they were sampled, as code comes round again.
constexpr std::size_t addresses_always_kept = 5'000;

// Gives those addresses what can be said of them without a lookup.
void name_for_now(const Module& module, const std::vector<std::uint64_t>& addresses, ModuleSymbols& symbols) {
  std::map<std::uint64_t, SymbolId> by_start;
  for (const SymbolId id : symbols.symbols.ids()) {
    if (symbols.symbols[id].size > 0) by_start.emplace(symbols.symbols[id].start, id);
  }
  const SymbolId unnamed =
      symbols.symbols.add({.name = std::string(module.name()) + " [not named yet]", .is_label = true});
  for (const std::uint64_t address : addresses) {
    SymbolId function = unnamed;
    if (const auto after = by_start.upper_bound(address); after != by_start.begin()) {
      const auto& [start, id] = *std::prev(after);
      if (address - start < symbols.symbols[id].size) function = id;
    }
    symbols.locations.try_emplace(address, std::vector<Location>{{function}});
  }
}

}  // namespace

void LiveNames::want(const Profile& profile, const Table<FrameId, Frame>& frames,
                     const std::function<std::map<ModuleId, HeldFiles>()>& held_files) {
  const TimePoint now = time_.now();
  const std::lock_guard lock(mutex_);
  if (outline_.modules.size() != profile.modules.size()) {
    outline_.info = profile.info;
    outline_.modules = profile.modules;
  }
  bool has_news = false;
  for (const Frame& frame : frames) {
    const Module& module = profile.modules[frame.module];
    if (!module.has_binary() && module.kind() != ModuleKind::Kernel) continue;
    ModuleState& state = modules_[frame.module];
    const auto [entry, is_new] = state.frames.try_emplace(frame.lookup_address(), WantedFrame{frame});
    entry->second.last_wanted = now;
    if (!is_new || state.pending_since) continue;
    state.pending_since = now;
    has_news = true;
  }
  if (!has_news) return;
  for (auto& [id, files] : held_files()) {
    if (const auto state = modules_.find(id); state != modules_.end()) state->second.held = std::move(files);
  }
}

// First those that have never been looked up, the user's own before the system's; then the one that has waited longest.
std::optional<ModuleId> LiveNames::most_due(Urgency urgency) const {
  const bool may_repeat = urgency == Urgency::Now || repeating_.is_due(time_.now());
  std::vector<std::tuple<bool, bool, TimePoint, ModuleId>> due;
  for (const auto& [id, state] : modules_) {
    const bool is_repeat = state.symbols != nullptr;
    if (!state.pending_since || (is_repeat && !may_repeat)) continue;
    due.emplace_back(is_repeat, is_repeat || !is_users_own(outline_.modules[id], outline_.info), *state.pending_since,
                     id);
  }
  return due.empty() ? std::nullopt : std::optional(std::get<ModuleId>(std::ranges::min(due)));
}

SymbolRequest LiveNames::request_for(ModuleId id) {
  ModuleState& state = modules_[id];
  state.pending_since.reset();
  if (state.frames.size() > addresses_always_kept) {
    // A window holds its oldest samples for a little longer than its length.
    const TimePoint oldest = time_.now() - memory_ - std::chrono::seconds(1);
    std::erase_if(state.frames, [&](const auto& entry) { return entry.second.last_wanted < oldest; });
  }
  for (const auto& [address, wanted] : state.frames) outline_.frames.add(wanted.frame);
  SymbolRequest request =
      symbol_requests(outline_, {.symbol_paths = symbol_paths_, .held = {{id, state.held}}, .is_hurried = true})[id];
  outline_.frames = {};
  // Servers that had nothing for it are not asked again.
  request.is_offline = state.symbols && state.symbols->status > SymbolStatus::NamesOnly;
  return request;
}

bool LiveNames::look_up_next(Symbolizer& symbolizer, Urgency urgency) {
  std::unique_lock lock(mutex_);
  const std::optional<ModuleId> id = most_due(urgency);
  if (!id) return false;
  const SymbolRequest request = request_for(*id);
  lock.unlock();
  const TimePoint start = time_.now();
  std::optional<ModuleSymbols> found = symbolizer.resolve(request);
  lock.lock();
  if (!found) return false;

  ModuleState& state = modules_[*id];
  if (state.symbols) repeating_.done(start, time_.now());
  // Names stay if their file has gone since. The new addresses then have none.
  if (!state.symbols || found->status <= state.symbols->status)
    state.symbols = std::make_shared<ModuleSymbols>(std::move(*found));
  for (const std::uint64_t address : request.addresses) state.frames.at(address).is_looked_up = true;
  return true;
}

Table<FrameId, bool> LiveNames::name(Profile& profile) const {
  Table<FrameId, bool> is_pending(profile.frames.size());
  std::map<ModuleId, std::vector<std::uint64_t>> pending;
  std::map<ModuleId, std::shared_ptr<const ModuleSymbols>> known;
  {
    const std::lock_guard lock(mutex_);
    for (const FrameId id : profile.frames.ids()) {
      const Frame& frame = profile.frames[id];
      const auto state = modules_.find(frame.module);
      if (state == modules_.end()) continue;
      known.try_emplace(frame.module, state->second.symbols);
      const auto wanted = state->second.frames.find(frame.lookup_address());
      is_pending[id] = wanted == state->second.frames.end() || !wanted->second.is_looked_up;
      if (is_pending[id]) pending[frame.module].push_back(frame.lookup_address());
    }
  }
  // Nothing is known to be missing from a module that has not been looked up.
  for (const auto& [id, symbols] : known) profile.symbols[id] = symbols ? *symbols : ModuleSymbols{SymbolStatus::Full};
  for (const auto& [id, addresses] : pending) name_for_now(profile.modules[id], addresses, profile.symbols[id]);
  return is_pending;
}

}  // namespace prof
