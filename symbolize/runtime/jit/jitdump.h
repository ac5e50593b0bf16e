#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/record/jit_files.h"
#include "symbolize/runtime/jit/jit_function.h"

namespace prof {

// The source lines of one function.
struct JitLines {
  // The code from this offset, up to the next, is of this line.
  struct Line {
    std::uint64_t offset = 0;
    std::uint32_t line = 0;
    std::size_t file = 0;
  };

  std::vector<Line> lines;         // by offset
  std::vector<std::string> files;  // one that is not known is empty
};

// Follows a jit-PID.dump, the binary form in which a runtime lists its code for perf, with times, lines and unwind
// data. Nothing here throws for a bad file.
class Jitdump {
 public:
  Jitdump(std::shared_ptr<GrowingFile> file, const TimeSource& time) : file_(std::move(file)), time_(time) {}

  const std::string& path() const { return file_->path(); }

  // Adds the functions of the whole records that are new. The list must be the same one each time.
  void read(JitFunctions& functions);
  // Empty if the function has none, or their record is damaged.
  JitLines lines_of(const JitFunction& function);
  // An .eh_frame section; likewise.
  std::string eh_frame_of(const JitFunction& function);

  // What is wrong with the file so far, and what that costs. Empty if nothing is.
  std::string problem();

 private:
  void read_header(std::uint64_t size);
  bool read_record(std::uint64_t size, JitFunctions& functions);
  void date(JitFunction& function, std::uint64_t timestamp) const;
  std::string body_of(std::uint64_t record);

  std::shared_ptr<GrowingFile> file_;
  const TimeSource& time_;
  std::uint64_t offset_ = 0;  // of the next record; 0 until the header has been read
  TimePoint size_read_;
  bool has_own_clock_ = false;
  bool is_from_v8_ = false;

  // These come before the record of the function that they describe.
  std::map<std::uint64_t, std::uint64_t> lines_records_;  // by the function's address
  std::uint64_t unwind_record_ = 0;
  std::map<std::uint64_t, std::size_t> functions_by_id_;  // their positions, for the records of moves

  std::string fatal_problem_;
  bool has_skipped_records_ = false;
};

}  // namespace prof
