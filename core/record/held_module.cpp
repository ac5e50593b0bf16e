#include "core/record/held_module.h"

#include <utility>

namespace prof {

const std::string& HeldModule::readable_path() {
  if (!location_) location_ = file_->is_unchanged() ? file_->location() : "";
  return *location_;
}

void HeldModule::protect() {
  if (std::exchange(is_protected_, true) || readable_path().empty()) return;
  const std::optional<std::string> copy = copy_within_budget(*file_, 0);
  // Checked after the copy, so that a change in the middle of it is noticed too.
  location_ = file_->is_unchanged() ? copy.value_or(*location_) : "";
}

// Room is left for a binary, without which there would be no stacks either.
void HeldModule::protect_debug_file(const std::string& path) {
  const auto [entry, is_new] = debug_files_.try_emplace(path);
  if (!is_new) return;
  std::unique_ptr<MappedFile>& file = entry->second = file_->open_other(path);
  const std::optional<std::string> copy = file ? copy_within_budget(*file, budget_->each) : std::nullopt;
  if (copy && file->is_unchanged()) {
    debug_copies_[path] = *copy;
  } else {
    file.reset();
  }
}

HeldFiles HeldModule::held_files() {
  HeldFiles files{.binary = readable_path(), .debug_copies = debug_copies_};
  file_->describe(files);
  return files;
}

std::optional<std::string> HeldModule::copy_within_budget(MappedFile& file, std::uint64_t reserve) {
  if (file.size() > budget_->each || file.size() + reserve > budget_->left) return std::nullopt;
  std::optional<std::string> copy = file.copy();
  if (copy) budget_->left -= file.size();
  return copy;
}

}  // namespace prof
