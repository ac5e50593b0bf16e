#pragma once

#include <cstdint>

#include "core/profile/profile.h"
#include "core/store/chunk.h"

namespace prof::store {

// Builds a profile from the chunks that survive. An ID that no chunk defined gets an entry called "[lost]", and a
// stack that ran through a lost one counts as truncated, so every ID in the result is valid.
class ProfileAssembler {
 public:
  // The size bounds how many entries can have been lost, so that a wild ID cannot exhaust memory.
  ProfileAssembler(std::uint64_t file_size, const std::vector<Chunk>& chunks);

  // Ignores a type that it does not know. False for a payload that makes no sense. Both throw OverLimit.
  bool add(ChunkType type, std::string_view payload);
  Profile finish() &&;

 private:
  template <class Id, class Value>
  Value& entry(Table<Id, Value>& table, std::uint64_t id, const Value& lost);
  template <class Id, class Value>
  void place(Table<Id, Value>& table, std::uint64_t first, std::vector<Value> values, const Value& lost);
  void decode(ChunkType type, std::string_view payload);
  void add_event_samples(MetricId metric, std::vector<Sample> samples);
  void check_depths() const;
  template <class Row, class Length>
  void add_times(std::vector<Row>& all, const std::vector<Row>& more, Length length);

  Profile profile_;
  std::uint64_t missing_allowance_;
  Nanoseconds total_weight_{};
  std::map<MetricId, std::int64_t> event_totals_;
};

}  // namespace prof::store
