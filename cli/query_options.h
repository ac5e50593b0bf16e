#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "core/base/text/choices.h"
#include "core/query/filter.h"
#include "core/report/view.h"

// The options that the commands which read recordings share. Those that they return point into these objects.
namespace prof::cli {

struct FilterOptions {
  Filter typed;
  bool just_my_code = false;
  bool no_inline = false;
  bool no_join = false;
  bool shows_evaluator = false;
  std::string time;
  std::string event;
  std::string slower_than;
  std::vector<std::string> symbol_paths;
  bool is_offline = false;

  std::vector<Option> options();
  // Throws Error for bad usage.
  Filter filter() const;
  // The same for output with room for one kind of time. For a --wall recording it says which that is.
  Filter filter_of_one_time(const Profile& profile) const;
};

struct OutputOptions {
  std::string format;  // text if it is empty
  bool full_names = false;
  std::optional<std::int64_t> limit;

  std::vector<Option> options();
  // For output that is not a list of rows to be cut short.
  std::vector<Option> options_without_limit();
  // Throws Error for bad usage.
  ViewOptions view_options() const;
};

// What the rows of a table are, and their order.
struct RowOptions {
  std::string group_by;
  std::string sort;
  bool shows_samples = false;

  std::vector<Option> options();
  // Throws Error for bad usage.
  void apply_to(ViewOptions& view) const;
};

// The recording, as a positional argument and as perf's -i.
std::vector<Option> input_options(std::string& path);
// For standard output: a terminal's width and colours, or neither.
TextStyle output_style();
Choices<Format> table_formats();
// What `format` holds now is the default, or else text is.
Option format_option(const Choices<Format>& formats, std::string& format);
Option symbol_path_option(std::vector<std::string>& paths);
Option offline_option(bool& is_offline);
std::vector<Option> joined(std::initializer_list<std::vector<Option>> lists);

}  // namespace prof::cli
