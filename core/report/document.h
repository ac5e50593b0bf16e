#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

// A view's figures for programs: one description, written as JSON or as CSV.
namespace prof {

struct Field;
using Record = std::vector<Field>;
using Value = std::variant<std::monostate, bool, std::int64_t, double, std::string, std::vector<std::string>, Record,
                           std::vector<Record>>;

struct Field {
  std::string_view name;  // a constant, or a text of the profile
  Value value;
};

inline Value count_value(std::uint64_t count) { return static_cast<std::int64_t>(count); }
inline Value count_or_null(std::optional<std::uint64_t> count) { return count ? count_value(*count) : Value(); }
inline Value text_or_null(std::string_view text) { return text.empty() ? Value() : Value(std::string(text)); }

// An object with "schema": 1 and then these fields. Bytes that are not UTF-8 become U+FFFD.
std::string to_json(const Record& document);
// The same value on one line, with no schema.
std::string to_compact_json(const Record& record);
std::string json_string(std::string_view text);

// A header, and a line for each record. The columns are those of all the records: a nested record's fields become
// NAME_FIELD, and a list of texts is joined with "; ". No text cell can start a spreadsheet's formula.
std::string to_csv(const std::vector<Record>& rows);

// For rows that may be too many to hold. It passes on each in turn, and does so again if it is called again.
using RowSource = std::function<void(const std::function<void(const Record&)>&)>;
using TextSink = std::function<void(std::string_view)>;
// These write what the two above return, in pieces. The rows are the document's last field, "rows".
void write_json(const Record& document, const RowSource& rows, const TextSink& write);
void write_csv(const RowSource& rows, const TextSink& write);
// The rows must outlive the result.
RowSource source_of(const std::vector<Record>& rows);

}  // namespace prof
