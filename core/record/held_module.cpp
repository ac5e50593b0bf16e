#include "core/record/held_module.h"

#include <algorithm>

namespace prof {

const std::string& HeldModule::readable_path() {
  if (!location_) location_ = choose_location();
  return *location_;
}

HeldFiles HeldModule::held_files() {
  HeldFiles files{readable_path()};
  file_->describe(files);
  return files;
}

std::string HeldModule::choose_location() {
  const std::string original = file_->location();
  if (original.empty()) return {};
  std::optional<std::string> copy;
  if (!is_system_path(path_) && file_->size() <= std::min(budget_->each, budget_->left)) copy = file_->copy();
  if (copy) budget_->left -= file_->size();
  // Checked after the copy, so that a change in the middle of it is noticed too.
  return file_->is_unchanged() ? copy.value_or(original) : "";
}

}  // namespace prof
