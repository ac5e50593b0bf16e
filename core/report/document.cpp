#include "core/report/document.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <utility>

#include "core/base/text/printable.h"

namespace prof {
namespace {

using Json = nlohmann::ordered_json;

Json json_of(const Record& record);

struct JsonOf {
  Json operator()(std::monostate /*null*/) const { return nullptr; }
  Json operator()(const Record& record) const { return json_of(record); }
  Json operator()(const std::vector<Record>& records) const {
    Json list = Json::array();
    for (const Record& record : records) list.push_back(json_of(record));
    return list;
  }
  template <class Plain>
  Json operator()(const Plain& value) const {
    return value;
  }
};

Json json_of(const Record& record) {
  Json object = Json::object();
  for (const Field& field : record) object[std::string(field.name)] = std::visit(JsonOf(), field.value);
  return object;
}

std::string dumped(const Json& value) {
  return printable_json(value.dump(-1, ' ', false, Json::error_handler_t::replace));
}

std::string csv_text(std::string_view text) {
  std::string cell = printable(text);
  const std::size_t first = cell.find_first_not_of(' ');
  if (first != std::string::npos && std::string_view("=+-@").find(cell[first]) != std::string_view::npos)
    cell.insert(0, "'");
  if (cell.find_first_of(",\";") == std::string::npos) return cell;
  std::string quoted = "\"";
  for (const char letter : cell) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

struct CellOf {
  std::string operator()(bool value) const { return value ? "true" : "false"; }
  std::string operator()(std::int64_t value) const { return std::to_string(value); }
  std::string operator()(double value) const { return fmt::format("{}", value); }
  std::string operator()(const std::string& text) const { return csv_text(text); }
  std::string operator()(const std::vector<std::string>& texts) const {
    return csv_text(fmt::format("{}", fmt::join(texts, "; ")));
  }
  template <class Other>
  std::string operator()(const Other& /*nothing*/) const {
    return {};
  }
};

void add_cells(const Record& record, const std::string& prefix, std::vector<std::string>& columns,
               std::vector<std::string>& cells) {
  for (const Field& field : record) {
    const std::string name = prefix + std::string(field.name);
    if (const auto* nested = std::get_if<Record>(&field.value)) {
      add_cells(*nested, name + '_', columns, cells);
    } else if (!std::holds_alternative<std::vector<Record>>(field.value)) {
      const auto column = static_cast<std::size_t>(std::ranges::find(columns, name) - columns.begin());
      if (column == columns.size()) columns.push_back(name);
      cells.resize(columns.size());
      cells[column] = std::visit(CellOf(), field.value);
    }
  }
}

void write_list(const RowSource& rows, const TextSink& write) {
  bool is_empty = true;
  rows([&](const Record& row) {
    write(std::exchange(is_empty, false) ? "[\n  " : ",\n  ");
    write(to_compact_json(row));
  });
  write(is_empty ? "[]" : "\n ]");
}

// All but the closing brace.
void write_fields(const Record& document, const TextSink& write) {
  write("{\"schema\": 1");
  for (const Field& field : document) {
    write(fmt::format(",\n \"{}\": ", field.name));
    if (const auto* rows = std::get_if<std::vector<Record>>(&field.value)) {
      write_list(source_of(*rows), write);
    } else {
      write(dumped(std::visit(JsonOf(), field.value)));
    }
  }
}

}  // namespace

RowSource source_of(const std::vector<Record>& rows) {
  return [&rows](const std::function<void(const Record&)>& take) { std::ranges::for_each(rows, take); };
}

std::string to_json(const Record& document) {
  std::string text;
  write_fields(document, [&](std::string_view part) { text += part; });
  return text + "\n}\n";
}

void write_json(const Record& document, const RowSource& rows, const TextSink& write) {
  write_fields(document, write);
  write(",\n \"rows\": ");
  write_list(rows, write);
  write("\n}\n");
}

std::string to_compact_json(const Record& record) { return dumped(json_of(record)); }

std::string json_string(std::string_view text) { return dumped(Json(text)); }

void write_csv(const RowSource& rows, const TextSink& write) {
  std::vector<std::string> columns;
  std::vector<std::string> cells;
  rows([&](const Record& row) { add_cells(row, "", columns, cells); });
  write(fmt::format("{}\n", fmt::join(columns, ",")));
  rows([&](const Record& row) {
    cells.assign(columns.size(), "");
    add_cells(row, "", columns, cells);
    write(fmt::format("{}\n", fmt::join(cells, ",")));
  });
}

std::string to_csv(const std::vector<Record>& rows) {
  std::string text;
  write_csv(source_of(rows), [&](std::string_view part) { text += part; });
  return text;
}

}  // namespace prof
