#pragma once

#include <cstdint>
#include <map>

#include "core/profile/profile.h"
#include "core/profile/task_ids.h"
#include "core/store/byte_sink.h"
#include "core/store/chunk.h"

namespace prof::store {

// Writes a recording as it grows. It assumes that each call shows it the same profile, whose modules, frames and
// stacks are only ever added to. What has been written is a readable recording after every call.
class Writer {
 public:
  // Writes the file's header, so that a disk that is already full is noticed before sampling starts.
  explicit Writer(ByteSink& sink);

  // Writes all of the profile's samples and ready times, which the caller should then drop, and whatever else is new or
  // changed.
  void append(const Profile& profile);
  // The same, for a recording that goes on and that append() will end. Measured calls and a runtime's names can only
  // be written whole, so this writes them ever more rarely, and only a few of the slowest calls. They are read only if
  // prof is killed.
  void append_so_far(const Profile& profile);
  // These IDs now stand for other processes and threads than when they were written, and get new ones in the file.
  void renumber(const TaskIds& reused);
  // Marks the recording as finished.
  void finish();

  std::uint64_t bytes_written() const { return bytes_written_; }

 private:
  // The file's entries for the profile's processes, or for its threads.
  template <class Id, class Value>
  struct WrittenTasks {
    Table<Id, Value> values;           // by the profile's IDs, as they were last written
    Table<Id, std::optional<Id>> ids;  // likewise, their IDs in the file
    std::uint32_t count = 0;           // in the file
  };

  void add_tables_and_samples(const Profile& profile);
  void add_samples(const Profile& profile);
  void add_symbols(const Profile& profile, double least_growth);
  void add_calls(CallCounts calls);
  void add_chunk(ChunkType type, std::string_view payload);
  template <class Encode>
  void add_range(ChunkType type, std::size_t& written, std::size_t size, const Encode& encode);
  template <class Id, class Value>
  void add_changes(ChunkType type, WrittenTasks<Id, Value>& written, const Table<Id, Value>& current);
  static Process in_file(const Process& process) { return process; }
  Thread in_file(const Thread& thread) const { return {*processes_.ids[thread.process], thread.tid, thread.name}; }
  template <class Row, class Encode>
  void add_batches(ChunkType type, const std::vector<Row>& rows, const Encode& encode);
  void flush();

  ByteSink& sink_;
  std::string pending_;
  std::uint64_t bytes_written_ = 0;
  std::uint32_t chunks_ = 0;

  // What the file already holds.
  std::optional<RecordingInfo> info_;
  Table<MetricId, Metric> metrics_ = time_metrics();
  std::size_t modules_ = 0;
  std::size_t frames_ = 0;
  std::size_t stacks_ = 2;
  WrittenTasks<ProcessId, Process> processes_;
  WrittenTasks<ThreadId, Thread> threads_;
  std::map<ModuleId, std::size_t> named_addresses_;
  RecordingTotals totals_;
  CallCounts calls_;

  // In calls of append_so_far().
  std::uint64_t appends_until_calls_ = 0;
  std::uint64_t appends_between_calls_ = 1;
};

// Writes chunks that, after a recording's own bytes, replace these modules' names.
void append_symbols(const std::map<ModuleId, ModuleSymbols>& symbols, std::uint32_t next_sequence, ByteSink& sink);

// A whole recording at once.
void write(const Profile& profile, ByteSink& sink);

}  // namespace prof::store
