#pragma once

#include <nlohmann/json.hpp>

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <utility>
#include <vector>

#include "core/base/clock.h"

// How the Firefox Profiler's format writes its values.
namespace prof::firefox {

using Json = nlohmann::json;

// A row of a table.
using Index = std::uint32_t;

inline double milliseconds(Nanoseconds time) { return std::chrono::duration<double, std::milli>(time).count(); }

inline Json index_or_null(std::optional<Index> index) { return index ? Json(*index) : Json(); }

// A table is an object with an array for each column, and a length.
class Columns {
 public:
  Columns(std::initializer_list<const char*> names) {
    for (const char* name : names) columns_.emplace_back(name, Json::array());
  }

  // The cells are in the order of the names.
  template <class... Cells>
  Index add(Cells&&... cells) {
    std::size_t column = 0;
    (columns_.at(column++).second.emplace_back(std::forward<Cells>(cells)), ...);
    return length_++;
  }

  Json to_json() && {
    Json table{{"length", length_}};
    for (auto& [name, cells] : columns_) table[name] = std::move(cells);
    return table;
  }

 private:
  std::vector<std::pair<const char*, Json>> columns_;
  Index length_ = 0;
};

}  // namespace prof::firefox
