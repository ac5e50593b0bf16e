#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/query/functions.h"

namespace prof {

// What reports call each function. No two functions of a module have the same label, and a label depends only on the
// recording, not on any filter, so that it can be typed back.
class FunctionLabels {
 public:
  FunctionLabels(const Functions& functions, bool full_names);

  // With marks for inlined and folded functions.
  const std::string& marked(FunctionId id) const { return marked_[id]; }
  const std::string& plain(FunctionId id) const { return plain_[id]; }
  // See family_heads.
  FunctionId head_of(FunctionId id) const { return heads_[id]; }

  // What has that label, in any module, or had it before a narrow terminal cut it. The label of a function's own code
  // stands for its whole family.
  std::vector<FunctionId> find(std::string_view label) const;

 private:
  Table<FunctionId, FunctionId> heads_;
  Table<FunctionId, bool> stands_for_family_;
  Table<FunctionId, std::string> plain_;
  Table<FunctionId, std::string> marked_;
};

// Its name, or as much of its path or identity as tells it from its namesakes.
std::string module_label(const Profile& profile, const Module& module);

}  // namespace prof
