#include "core/query/evaluator_frames.h"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>

#include "core/base/text/function_name.h"
#include "core/base/text/letters.h"
#include "core/query/function_search.h"
#include "core/query/name_match.h"

namespace prof {
namespace {

enum class Role : std::uint8_t { Other, Python, Interpreter, Evaluator };

bool is_evaluator_function(std::string_view name) {
  constexpr std::array patterns{
      // Running bytecode
      "_PyEval_Eval*", "_PyEval_Vector", "_PyEval_Frame*", "_PyEvalFrame*", "_PyFrame_*", "PyEval_EvalCode*",
      "_TAIL_CALL_*", "gen_send_ex*", "gen_iternext",
      // Passing a call on
      "*ectorcall*", "*ectorCall*", "PyObject_Call*", "_PyObject_Call*", "_PyObject_FastCall*", "_PyObject_MakeTpCall",
      "cfunction_call", "do_call_core", "slot_*",
      // Starting a program
      "Py_Main", "Py_BytesMain", "Py_RunMain", "pymain_*", "*PyRun_*", "pyrun_file", "run_mod", "run_eval_code_obj"};
  return std::ranges::any_of(patterns, [&](const char* pattern) { return matches_glob(name, pattern); });
}

bool is_evaluator_frame(const Profile& profile, const Frame& frame) {
  const auto symbols = profile.symbols.find(frame.module);
  if (symbols == profile.symbols.end()) return true;
  const auto chain = symbols->second.locations.find(frame.lookup_address());
  if (chain == symbols->second.locations.end()) return true;
  const Symbol& host = symbols->second.symbols[chain->second.back().symbol];
  return host.is_label || is_evaluator_function(without_clone_suffix(host.name));
}

// An interpreter is a binary that calls Python functions directly.
Table<FrameId, Role> roles_of(const Profile& profile, const std::vector<std::string>& typed_modules) {
  const auto module_of = [&](StackId stack) { return profile.frames[profile.stacks[stack].frame].module; };
  Table<ModuleId, bool> is_interpreter(profile.modules.size());
  for (const StackId id : profile.stacks.ids()) {
    if (is_root(id) || is_root(profile.stacks[id].caller) || !profile.modules[module_of(id)].is_python()) continue;
    const ModuleId caller = module_of(profile.stacks[id].caller);
    is_interpreter[caller] = profile.modules[caller].has_binary();
  }
  for (const std::string& list : typed_modules) {
    for (const std::string& typed : module_list(list)) {
      for (const ModuleId id : modules_named(typed, profile)) is_interpreter[id] = false;
    }
  }

  Table<FrameId, Role> roles;
  for (const Frame& frame : profile.frames) {
    if (is_interpreter[frame.module]) {
      roles.add(is_evaluator_frame(profile, frame) ? Role::Evaluator : Role::Interpreter);
    } else {
      roles.add(profile.modules[frame.module].is_python() ? Role::Python : Role::Other);
    }
  }
  return roles;
}

// Both lists are outermost first.
std::vector<FrameId> without_evaluator(const std::vector<FrameId>& frames, const Table<FrameId, Role>& roles) {
  const auto is_python = [&](FrameId frame) { return roles[frame] == Role::Python; };
  const auto python_end = std::find_if(frames.rbegin(), frames.rend(), is_python).base();
  if (python_end == frames.begin()) return frames;

  std::vector<FrameId> kept;
  for (auto frame = frames.begin(); frame != frames.end(); ++frame) {
    const bool is_folded =
        roles[*frame] == Role::Evaluator && (frame < python_end || roles[kept.back()] != Role::Other);
    if (!is_folded) kept.push_back(*frame);
  }
  return kept;
}

// A builtin that calls back into Python can have the calling inlined.
void drop_inlined_evaluator(Profile& profile, const Table<FrameId, Role>& roles) {
  for (const FrameId id : profile.frames.ids()) {
    if (roles[id] != Role::Interpreter) continue;
    ModuleSymbols& symbols = profile.symbols.at(profile.frames[id].module);
    std::erase_if(symbols.locations.at(profile.frames[id].lookup_address()), [&](const Location& location) {
      return is_evaluator_function(without_clone_suffix(symbols.symbols[location.symbol].name));
    });
  }
}

bool has_python_frames(const Profile& profile) { return std::ranges::any_of(profile.modules, &Module::is_python); }

}  // namespace

void fold_evaluator_frames(Profile& profile, const std::vector<std::string>& typed_modules) {
  if (!has_python_frames(profile)) return;
  const Table<FrameId, Role> roles = roles_of(profile, typed_modules);
  drop_inlined_evaluator(profile, roles);

  Table<StackId, Stack> stacks{2};
  std::map<std::pair<StackId, FrameId>, StackId> known;
  const auto fold = [&](StackId stack) {
    std::vector<FrameId> frames;
    for (; !is_root(stack); stack = profile.stacks[stack].caller) frames.push_back(profile.stacks[stack].frame);
    std::ranges::reverse(frames);
    for (const FrameId frame : without_evaluator(frames, roles)) {
      const auto [entry, is_new] = known.try_emplace({stack, frame});
      if (is_new) entry->second = stacks.add({stack, frame});
      stack = entry->second;
    }
    return stack;
  };

  Table<StackId, StackId> folded(profile.stacks.size(), whole_root);
  for (Sample& sample : profile.samples) {
    if (is_root(folded[sample.stack])) folded[sample.stack] = fold(sample.stack);
    sample.stack = folded[sample.stack];
  }
  profile.stacks = std::move(stacks);
}

std::optional<std::string> python_note(const Profile& profile, bool was_asked_for) {
  if (has_python_frames(profile)) return std::nullopt;
  const auto is_evaluator = [](const Symbol& symbol) {
    return symbol.name.starts_with("_PyEval_EvalFrame") || symbol.name == "PyEval_EvalFrameEx";  // that, before 3.6
  };
  const auto python = std::ranges::find_if(
      profile.symbols, [&](const auto& module) { return std::ranges::any_of(module.second.symbols, is_evaluator); });
  const bool runs_python = python != profile.symbols.end();
  if (!was_asked_for && runs_python && !profile.modules[python->first].is_32_bit())
    return "this runs Python; record with --python to see its functions too";
  if (was_asked_for && !runs_python) return "--python found no sample in CPython's code";
  return std::nullopt;
}

}  // namespace prof
