#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/query/diff.h"
#include "core/report/text_table.h"

// What a diff says to people, whether as text, a picture or a page. No result is printable yet.
namespace prof {

// What was compared, such as "foo.dll with --thread audio". `filter` is as the user gave it.
std::string diff_subject(const Sides& sides, const Filter& filter);

// Short names that tell the functions apart.
std::vector<std::string> labels_of(std::span<const MatchedFunction* const> functions, bool full_names);

// "both", "new" or "gone".
const char* status_of(const FunctionChange& function);

struct DiffTable {
  struct Row {
    std::vector<std::string> cells;
    Tone tone = Tone::Plain;
  };
  std::vector<TextTable::Column> columns;
  std::vector<Row> rows;
  std::string omission;  // empty if no row was left out
  std::string key;
};

class DiffWording {
 public:
  // `unit` is what the times are for each of; it is empty for whole recordings. The diff must outlive this.
  DiffWording(const Diff& diff, std::string subject, std::string unit);

  const Diff& diff() const { return diff_; }
  // The selection's change, and the verdict.
  std::string headline() const;
  // What the verdict rests on, and how to get a firmer one.
  std::string basis() const;
  // Such as "2.840 s before, 2.273 s after: -0.567 s (-20.0%), significantly faster".
  std::string sentence(const Change& change) const;
  // The noise that a significant change is beyond.
  const char* noise() const { return diff_.has_several_runs() ? "the noise between runs" : "sampling noise"; }
  DiffTable table(std::optional<std::size_t> limit, bool full_names) const;

  // All times are shown in one unit, which suits the selection's.
  double scaled(double amount) const { return amount * scale_; }
  const std::string& symbol() const { return symbol_; }
  int decimals() const { return diff_.quantity.is_time() || !unit_.empty() ? 3 : 0; }
  // An amount in that unit, without its symbol.
  std::string figure(double amount) const;
  std::string signed_figure(double amount) const { return (amount < 0 ? "" : "+") + figure(amount); }

 private:
  std::string sentence(const Change& change, const std::string& interval_name) const;
  std::string key(bool has_calls) const;

  const Diff& diff_;
  std::string subject_;
  std::string unit_;
  double scale_ = 1;
  std::string symbol_;
};

}  // namespace prof
