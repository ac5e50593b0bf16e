#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "core/record/jit_files.h"
#include "symbolize/runtime/jit/jit_function.h"

namespace prof {

// A line of a perf map is "START SIZE NAME", with the numbers in hex. Nothing for one that makes no sense.
std::optional<JitFunction> parse_perf_map_line(std::string_view line);

// Follows the perf-PID.map in which a runtime lists its code. Its lines have no times, so each is dated by when it
// appeared. Most runtimes add a line for each function, before that runs. The JVM writes a whole new list when asked.
class PerfMapFollower {
 public:
  explicit PerfMapFollower(const TimeSource& time) : time_(time) {}

  // Adds the functions that are new. The list must be the same one each time. The file is null while there is none.
  void read(const std::shared_ptr<GrowingFile>& file, JitFunctions& functions);
  // The same, once no more will be written: a last line need not end in a line break.
  void read_to_end(const std::shared_ptr<GrowingFile>& file, JitFunctions& functions);

 private:
  bool was_rewritten();
  void read_new_lines(JitFunctions& functions);
  void end_line(JitFunctions& functions);
  void begin_list(std::shared_ptr<GrowingFile> file, JitFunctions& functions);
  void end_list(JitFunctions& functions);

  const TimeSource& time_;
  std::shared_ptr<GrowingFile> file_;
  std::uint64_t offset_ = 0;
  std::uint64_t skipped_zeros_ = 0;
  std::string last_bytes_;  // those just before the offset
  std::string line_;        // which has not ended yet

  TimePoint last_reading_;
  TimePoint size_read_;
  TimePoint before_list_;                         // when this list was last seen not to be there
  std::optional<TimePoint> before_earlier_list_;  // likewise, for the one that it replaced
  std::optional<TimePoint> list_found_;
  // By the hash of each of their lines, its function's position. Those of the earlier list go as they are met again.
  std::unordered_map<std::size_t, std::size_t> list_;
  std::unordered_map<std::size_t, std::size_t> earlier_list_;
};

}  // namespace prof
