#include "core/query/diff.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

#include "core/base/text/file_name.h"
#include "core/base/text/function_name.h"
#include "core/base/text/letters.h"
#include "core/query/call_counts.h"
#include "core/query/significance.h"

namespace prof {
namespace {

// The chance of a false alarm that each of three kinds of test may take: the selection, own times and totals.
constexpr double allowance = 0.015;

// libfoo.so.1.2 and libfoo.so.1.3 are one module.
std::string module_key(std::string_view name) {
  const std::size_t version = name.find(".so.");
  return lower_case(version == std::string_view::npos ? name : name.substr(0, version + 3));
}

struct Pair {
  FunctionChange change;
  std::array<Times, 2> times;
};

class Matcher {
 public:
  explicit Matcher(std::array<const Selection*, 2> sides) : sides_(sides) {
    for (const Selection* side : sides) {
      survey(*side);
      // Two builds of one plugin are often given different names. So if --module chose one on each side, they are
      // taken for the same, whatever they are called.
      is_one_module_ = is_one_module_ && side->chosen_module_names().size() == 1;
    }
  }

  std::vector<Pair> match() && {
    for (const std::size_t side : {0, 1}) add(side);
    return std::move(pairs_);
  }

 private:
  using Key = std::array<std::string, 3>;  // a module, a name, and the file where that is needed

  // Notes the names that several files use, and the full names that an inlined copy without parameters can stand for.
  void survey(const Selection& selection) {
    const Functions& functions = selection.functions();
    std::map<Key, std::string_view> files;
    for (const FunctionId id : functions.ids()) {
      const Function& function = functions[id];
      const std::string name(without_clone_suffix(function.name));
      if (!function.is_inlined && has_parameters(name))
        signatures_[{base_name(name), std::string(file_name_of(function.file))}].insert(name);
      if (function.file.empty() || function.is_inlined) continue;
      const auto [known, is_new] =
          files.try_emplace({std::string(functions.module_name(id)), name}, file_name_of(function.file));
      if (known->second != file_name_of(function.file)) namesakes_.insert(name);
    }
  }

  std::size_t pair_of(const Functions& functions, FunctionId id) {
    const Function& function = functions[id];
    const std::string file(file_name_of(function.file));
    std::string name(without_clone_suffix(function.name));
    if (function.is_inlined && !has_parameters(name)) {
      const auto known = signatures_.find({base_name(name), file});
      if (known != signatures_.end() && known->second.size() == 1) name = *known->second.begin();
    }
    const Key key{is_one_module_ ? "" : module_key(functions.module_name(id)), name,
                  namesakes_.contains(name) ? file : ""};
    const auto [entry, is_new] = index_.try_emplace(key, pairs_.size());
    if (is_new) pairs_.push_back({{name}});
    pairs_[entry->second].change.module = functions.module_name(id);
    pairs_[entry->second].change.file = function.file;
    return entry->second;
  }

  void add(std::size_t side) {
    const Functions& functions = sides_[side]->functions();
    Table<FunctionId, std::optional<std::size_t>> known(functions.size());
    const auto pair_at = [&](FunctionId id) { return *(known[id] = known[id] ? known[id] : pair_of(functions, id)); };
    std::vector<const StackTotal*> counted;
    sides_[side]->for_each_path(Recursion::WithoutKnownCalls, [&](const StackTotal& stack_total, const Path& path) {
      for (const Step& step : path.steps) {
        const std::size_t index = pair_at(step.function);
        counted.resize(pairs_.size());
        if (std::exchange(counted[index], &stack_total) != &stack_total)
          pairs_[index].times[side].total += stack_total.cost;
      }
      pairs_[pair_at(path.steps.back().function)].times[side].self += stack_total.cost;
    });
    const MeasuredCalls& measured = sides_[side]->calls();
    for (const auto& probed : measured.functions()) {
      const std::optional<std::uint64_t> calls = measured.calls(probed.first);
      if (!calls || (calls == 0 && !known[probed.first]) || is_split_part(functions[probed.first].name)) continue;
      FunctionChange& change = pairs_[pair_at(probed.first)].change;
      std::optional<std::uint64_t>& sum = side == 0 ? change.calls_before : change.calls_after;
      sum = sum.value_or(0) + *calls;
      change.are_calls_complete = change.are_calls_complete && measured.is_complete(probed.first);
    }
  }

  std::array<const Selection*, 2> sides_;
  bool is_one_module_ = true;
  std::set<std::string> namesakes_;
  std::map<std::array<std::string, 2>, std::set<std::string>> signatures_;
  std::map<Key, std::size_t> index_;
  std::vector<Pair> pairs_;
};

}  // namespace

Diff diff(const Selection& before, const Selection& after, double work_before, double work_after) {
  const auto usual_weight = [](const Selection& side) {
    const Cost& all = side.total();
    return all.value > 0 ? all.squares / static_cast<double>(all.value)
                         : static_cast<double>(side.profile().info.period().count());
  };
  const auto compare = [&](const Cost& old_cost, const Cost& new_cost, double allowed) {
    // Time that no sample saw varies with how sampling went, and proves nothing by itself.
    const bool has_samples = old_cost.samples + new_cost.samples > 0;
    const double chance = chance_of_difference({old_cost, work_before, usual_weight(before)},
                                               {new_cost, work_after, usual_weight(after)});
    return Change{old_cost.seconds() / work_before, new_cost.seconds() / work_after, has_samples && chance <= allowed};
  };
  Diff result{work_before, work_after, compare(before.total(), after.total(), allowance)};

  // Each function's part of the allowance goes by its time on both sides together, which says nothing of its change.
  // So a thousand tiny functions do not blunt the test of a large one.
  std::vector<Pair> pairs = Matcher({&before, &after}).match();
  const auto own_part = [](const Pair& pair) { return (pair.times[0].self + pair.times[1].self).seconds(); };
  const auto total_part = [](const Pair& pair) {
    return std::pow((pair.times[0].total + pair.times[1].total).seconds(), 2);
  };
  double all_own = 0;
  double all_total = 0;
  for (const Pair& pair : pairs) {
    all_own += own_part(pair);
    all_total += total_part(pair);
  }
  for (Pair& pair : pairs) {
    FunctionChange& change = pair.change;
    change.own = compare(pair.times[0].self, pair.times[1].self, allowance * own_part(pair) / all_own);
    change.total = compare(pair.times[0].total, pair.times[1].total, allowance * total_part(pair) / all_total);
    change.was_sampled = pair.times[0].total.samples > 0;
    change.is_sampled = pair.times[1].total.samples > 0;
    result.functions.push_back(std::move(change));
  }
  std::ranges::stable_sort(result.functions, std::greater(), [](const FunctionChange& change) {
    return std::tuple(change.own.is_significant, std::abs(change.own.seconds()), std::abs(change.total.seconds()));
  });
  return result;
}

}  // namespace prof
