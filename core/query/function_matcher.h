#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "core/query/runs.h"

namespace prof {

enum class MatchId : std::uint32_t {};

// A function, in whichever runs have it. The module and the file are as in the last of those that was looked at.
struct MatchedFunction {
  std::string function;
  std::string module;
  std::string file;
};

// Matches the functions of several runs by module and name. A function's clones, split parts and inlined copies count
// as one, because a rebuild moves time among them.
class FunctionMatcher {
 public:
  // The selections must outlive it.
  explicit FunctionMatcher(const Sides& sides);

  MatchId match(const Selection& selection, FunctionId id);
  // Those that match() has returned.
  const Table<MatchId, MatchedFunction>& matched() const { return matched_; }

 private:
  using Key = std::array<std::string, 3>;  // a module, a name, and the file where that is needed

  void survey(const Functions& functions, std::map<Key, std::string_view>& files);
  MatchId look_up(const Selection& selection, FunctionId id);

  bool is_one_module_ = true;
  std::set<std::string> namesakes_;
  std::map<std::array<std::string, 2>, std::set<std::string>> signatures_;
  std::map<Key, MatchId> ids_;
  Table<MatchId, MatchedFunction> matched_;
  std::map<const Selection*, Table<FunctionId, std::optional<MatchId>>> known_;
};

}  // namespace prof
