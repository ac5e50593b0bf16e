#include "core/export/firefox/shared_tables.h"

#include <limits>

#include "core/base/text/printable.h"
#include "core/export/firefox/library.h"
#include "core/query/module_owner.h"

namespace prof::firefox {
namespace {

// What the format has for "none" in the columns that cannot be null.
constexpr std::int64_t no_address = -1;
constexpr std::int64_t no_resource = -1;

// The viewer keeps addresses in 32 bits, and only those in a binary mean anything to it.
bool is_usable_address(const Module& module, std::uint64_t address) {
  return module.has_binary() && address <= std::numeric_limits<std::int32_t>::max();
}

Json line_or_null(std::uint32_t line) { return line > 0 ? Json(line) : Json(); }

std::uint64_t pair_key(std::uint32_t first, std::uint32_t second) { return std::uint64_t{first} << 32 | second; }

// The format gives a function one file, and all of its frames' lines are taken to be in that. A function can have code
// from several, by an #include in its body, so it gets the one that has the most of its sampled lines.
Table<FunctionId, std::string_view> main_files(const Functions& functions) {
  Table<FunctionId, std::string_view> files;
  for (const FunctionId id : functions.ids()) files.add(functions[id].file);
  std::map<std::pair<FunctionId, std::string_view>, std::size_t> lines;
  for (const PlaceId id : functions.place_ids()) {
    const Place& place = functions[id];
    if (place.path().empty()) continue;
    const std::size_t count = ++lines[{place.function, place.path()}];
    if (count > lines[{place.function, files[place.function]}]) files[place.function] = place.path();
  }
  return files;
}

// The row that `rows` has for the key, which add() makes the first time.
template <class Rows, class Add>
Index row_for(Rows& rows, const typename Rows::key_type& key, const Add& add) {
  if (const auto known = rows.find(key); known != rows.end()) return known->second;
  const Index row = add();
  rows.emplace(key, row);
  return row;
}

}  // namespace

Json categories(const Selection& selection) {
  const auto category = [](const char* name, const char* colour) {
    return Json{{"name", name}, {"color", colour}, {"subcategories", Json::array({"Other"})}};
  };
  // The viewer can leave out the category named "Idle", which would be wrong for time that --time has asked for.
  return Json::array({category("Other", "grey"), category("Own code", "orange"), category("System", "blue"),
                      category("Kernel", "purple"), category("JIT and interpreted", "yellow"),
                      selection.has_waiting() ? category("Idle", "transparent") : category("Waiting", "lightblue")});
}

SharedTables::SharedTables(const Selection& selection)
    : selection_(selection),
      profile_(selection.profile()),
      functions_(selection.functions()),
      labels_(selection, true),
      files_(main_files(functions_)) {}

Index SharedTables::stack(const Slice& slice) {
  const Index code = row_for(sampled_stacks_, pair_key(number(slice.stack), slice.cut_after), [&] {
    Path path;
    selection_.expand({.stack = slice.stack, .cut_after = slice.cut_after}, Recursion::Whole, path);
    return stack_of(path);
  });
  return slice.is_waiting ? stack_on(code, label_frame("[waiting]", Category::Waiting)) : code;
}

Index SharedTables::string(std::string_view text) {
  return row_for(string_rows_, std::string(text), [&] {
    strings_.push_back(printable(text));
    return static_cast<Index>(strings_.size() - 1);
  });
}

Category SharedTables::category_of(FunctionId function) const {
  const std::optional<ModuleId> id = functions_[function].module;
  if (!id) return Category::Other;
  const Module& module = profile_.modules[*id];
  if (module.kind() == ModuleKind::Kernel) return Category::Kernel;
  if (module.kind() == ModuleKind::Jit || module.kind() == ModuleKind::Runtime) return Category::Runtime;
  if (!module.has_binary()) return Category::Other;
  return is_users_own(module, profile_.info) ? Category::Own : Category::System;
}

void SharedTables::move_into(Json& profile) && {
  profile["libs"] = std::move(libraries_);
  Json& shared = profile["shared"];
  shared["stringArray"] = std::move(strings_);
  shared["stackTable"] = std::move(stack_table_).to_json();
  shared["frameTable"] = std::move(frame_table_).to_json();
  shared["funcTable"] = std::move(function_table_).to_json();
  shared["nativeSymbols"] = std::move(symbol_table_).to_json();
  shared["resourceTable"] = std::move(resource_table_).to_json();
  shared["sources"] = std::move(source_table_).to_json();
}

Index SharedTables::stack_of(const Path& path) {
  std::optional<Index> stack;
  if (path.is_truncated) stack = stack_on(stack, label_frame("[truncated]", Category::Other));
  std::uint32_t inline_depth = 0;
  for (const auto* steps : {&path.steps, &path.callees}) {
    for (const Step& step : *steps) {
      inline_depth = functions_[step.function].is_inlined ? inline_depth + 1 : 0;
      stack = stack_on(stack, frame(step, inline_depth));
    }
  }
  return stack.value_or(0);  // a path is never empty
}

Index SharedTables::stack_on(std::optional<Index> caller, Index frame) {
  return row_for(stack_rows_, pair_key(caller ? *caller + 1 : 0, frame),
                 [&] { return stack_table_.add(index_or_null(caller), frame); });
}

Index SharedTables::frame(const Step& step, std::uint32_t inline_depth) {
  return row_for(frame_rows_, {step.frame, step.place, inline_depth}, [&] {
    const Place& place = functions_[step.place];
    const Frame& code = profile_.frames[step.frame];
    const std::uint32_t line = place.path() == files_[step.function] ? place.line : 0;
    const bool has_address = functions_[step.function].module == code.module &&
                             is_usable_address(profile_.modules[code.module], code.lookup_address());
    const Index function_row = function(step.function);
    return frame_table_.add(function_row, category_of(step.function), line_or_null(line),
                            has_address ? static_cast<std::int64_t>(code.lookup_address()) : no_address,
                            index_or_null(has_address ? native_symbol(step.frame) : std::nullopt), inline_depth,
                            nullptr, 0, 0);
  });
}

Index SharedTables::label_frame(std::string_view label, Category category) {
  return row_for(label_rows_, label, [&] {
    const Index function_row = function_table_.add(string(label), no_resource, nullptr, nullptr, nullptr, false, false);
    return frame_table_.add(function_row, category, nullptr, no_address, nullptr, 0, nullptr, 0, 0);
  });
}

Index SharedTables::function(FunctionId id) {
  return row_for(function_rows_, id, [&] {
    const Function& function = functions_[id];
    const std::string_view file = files_[id];
    const std::uint32_t line = function.symbol && file == function.file ? function.symbol->line : 0;
    const Index name = string(labels_.function(id));
    const std::int64_t resource = function.module ? std::int64_t{library(*function.module)} : no_resource;
    return function_table_.add(name, resource, file.empty() ? Json() : Json(source(file)), line_or_null(line), nullptr,
                               false, false);
  });
}

// The function whose machine code a frame is in. The viewer says of an inlined frame that it was inlined into that.
std::optional<Index> SharedTables::native_symbol(FrameId frame) {
  const FunctionId id = functions_.host_of(frame);
  const Function& host = functions_[id];
  const ModuleId module = profile_.frames[frame].module;
  if (!is_usable_address(profile_.modules[module], host.start)) return std::nullopt;
  return row_for(symbol_rows_, id, [&] {
    const Json size = host.symbol && host.symbol->size > 0 ? Json(host.symbol->size) : Json();
    const Index name = string(labels_.function(id));
    return symbol_table_.add(library(module), host.start, name, size);
  });
}

// Each library has the resource of the same index, through which functions refer to it.
Index SharedTables::library(ModuleId id) {
  return row_for(library_rows_, id, [&] {
    constexpr int library_type = 1;
    libraries_.push_back(describe_library(profile_, id));
    return resource_table_.add(libraries_.size() - 1, string(labels_.module(id)), library_type, nullptr);
  });
}

Index SharedTables::source(std::string_view path) {
  return row_for(source_rows_, path, [&] { return source_table_.add(string(path), nullptr, 1, 1, nullptr); });
}

}  // namespace prof::firefox
