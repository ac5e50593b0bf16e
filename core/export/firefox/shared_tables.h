#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>

#include "core/base/flat_map.h"
#include "core/export/firefox/json.h"
#include "core/export/firefox/tracks.h"
#include "core/report/labels.h"

namespace prof::firefox {

// The viewer colours frames and markers by these. The values are positions in categories().
enum class Category : Index { Other, Own, System, Kernel, Runtime, Waiting };
Json categories(const Selection& selection);

// The tables that all threads share: stacks, their frames, and those frames' functions, files and libraries.
// A row is added when it is first referred to. The selection must outlive this.
class SharedTables {
 public:
  explicit SharedTables(const Selection& selection);

  // A wait's stack ends in a frame "[waiting]", so that the Self time of a function is running time alone.
  Index stack(const Slice& slice);
  Index string(std::string_view text);
  Category category_of(FunctionId function) const;

  // Sets the profile's "libs" and "shared".
  void move_into(Json& profile) &&;

 private:
  Index stack_of(const Path& path);
  Index stack_on(std::optional<Index> caller, Index frame);
  Index frame(const Step& step, std::uint32_t inline_depth);
  Index label_frame(std::string_view label, Category category);
  Index function(FunctionId id);
  std::optional<Index> native_symbol(FrameId frame);
  Index library(ModuleId id);
  Index source(std::string_view path);

  const Selection& selection_;
  const Profile& profile_;
  const Functions& functions_;
  Labels labels_;
  Table<FunctionId, std::string_view> files_;

  Json strings_ = Json::array();
  Json libraries_ = Json::array();
  Columns stack_table_{"prefix", "frame"};
  Columns frame_table_{"func",        "category", "line",        "address",      "nativeSymbol",
                       "inlineDepth", "column",   "subcategory", "innerWindowID"};
  Columns function_table_{"name", "resource", "source", "lineNumber", "columnNumber", "isJS", "relevantForJS"};
  Columns symbol_table_{"libIndex", "address", "name", "functionSize"};
  Columns resource_table_{"lib", "name", "type", "host"};
  Columns source_table_{"filename", "id", "startLine", "startColumn", "sourceMapURL"};

  FlatMap<std::uint64_t, Index> sampled_stacks_;  // by StackId and cut_after
  FlatMap<std::uint64_t, Index> stack_rows_;      // by caller and frame
  std::map<std::tuple<FrameId, PlaceId, std::uint32_t>, Index> frame_rows_;
  std::map<std::string_view, Index> label_rows_;
  std::map<FunctionId, Index> function_rows_;
  std::map<FunctionId, Index> symbol_rows_;
  std::map<ModuleId, Index> library_rows_;
  std::map<std::string_view, Index> source_rows_;
  std::unordered_map<std::string, Index> string_rows_;
};

}  // namespace prof::firefox
