#include "core/report/annotate_view.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "core/base/error.h"
#include "core/base/ranked.h"
#include "core/base/text/file_name.h"
#include "core/base/text/letters.h"
#include "core/report/annotated_parts.h"
#include "core/report/labels.h"

namespace prof {
namespace {

using Line = FunctionLines::Line;

constexpr const char* instruction_indent = "    ";  // under the source line that it came from

std::size_t leading_blanks(std::string_view code) { return std::min(code.find_first_not_of(' '), code.size()); }

std::string without_tabs(std::string_view line) {
  constexpr std::size_t tab_width = 4;
  std::string text;
  for (const char letter : line) {
    if (letter == '\t') {
      text.append(tab_width - display_width(text) % tab_width, ' ');
    } else {
      text += letter;
    }
  }
  return text;
}

Record with_amounts(Record record, const Selection& selection, const Line& line) {
  add_amount(record, selection, "self_seconds", "self_events", line.self.value);
  add_amount(record, selection, "total_seconds", "total_events", line.total.value);
  return record;
}

// Collects the same rows for text and for programs.
class Annotator {
 public:
  // Percentages are of `whole`.
  Annotator(const Selection& selection, const Line& whole, const ReadSource& read_source, const char* place_title,
            const char* code_title)
      : selection_(selection), whole_(whole), read_source_(read_source), table_(columns(place_title, code_title)) {}

  const SourceLines* text_of(const FunctionLines::File& file) const {
    return file.source && !file.source->path.empty() ? read_source_(*file.source) : nullptr;
  }

  void add_title(const std::string& title, Tone tone = Tone::Bold) { table_.add_line(title, tone); }

  void add_file(const FunctionLines::File& file, const LineNumbers& shown, bool is_inlined,
                std::uint32_t marked_line = 0) {
    const std::string path = file.source ? file.source->path : "";
    const SourceLines* text = text_of(file);
    const std::string title = path.empty() ? "code without lines" : path + (text ? "" : " (not found)");
    add_title(is_inlined ? "inlined from " + title : title);
    std::uint32_t previous = 0;
    for (const std::uint32_t line : shown) {
      if (text && previous > 0 && line > previous + 1) table_.add(cells({}, "...", ""), Tone::Dim);
      previous = line;
      const auto cost = file.lines.find(line);
      const std::string code = line == 0 ? "(no line)" : text_at(text, line);
      add_row(cost == file.lines.end() ? Line{} : cost->second,
              line == 0 ? "" : fmt::format("{}{}", line == marked_line ? "> " : "", line), code,
              {{"file", text_or_null(path)},
               {"line", line ? count_value(line) : Value()},
               {"inlined", is_inlined},
               {"source", text && line ? Value(code) : Value()}});
    }
  }

  void add_instructions(const Stretch& stretch) {
    const Listing::Instruction* previous = nullptr;
    for (std::size_t at = 0; at < stretch.costs.size(); ++at) {
      const Listing::Instruction& instruction = stretch.listing->instructions[stretch.first + at];
      if (instruction.line > 0 &&
          (!previous || previous->line != instruction.line || previous->file != instruction.file)) {
        const std::string code = text_at(read_source_(instruction.file), instruction.line);
        table_.add(cells({}, "",
                         fmt::format("{}:{}  {}", file_name_of(instruction.file.path), instruction.line,
                                     code.substr(leading_blanks(code)))),
                   Tone::Dim);
      }
      previous = &instruction;
      const std::string code =
          instruction.target.empty() ? instruction.text : fmt::format("{} <{}>", instruction.text, instruction.target);
      add_row(stretch.costs[at], fmt::format("{:x}", instruction.address), instruction_indent + code,
              {{"address", fmt::format("{:#x}", instruction.address)},
               {"instruction", instruction.text},
               {"target", text_or_null(instruction.target)},
               {"file", text_or_null(instruction.file.path)},
               {"line", instruction.line ? count_value(instruction.line) : Value()}});
    }
  }

  const TextTable& table() const { return table_; }
  std::vector<Record> take_records() { return std::move(records_); }

 private:
  static std::string text_at(const SourceLines* text, std::uint32_t line) {
    return text && line <= text->size() ? without_tabs((*text)[line - 1]) : "";
  }

  std::vector<TextTable::Column> columns(const char* place_title, const char* code_title) const {
    std::vector<TextTable::Column> all{{"Self"}, {"Total"}, {place_title}, {code_title, TextTable::Kind::Name}};
    if (selection_.has_waiting()) all.insert(all.begin() + 2, {"Waiting"});
    return all;
  }

  std::vector<std::string> cells(const Line& line, std::string place, std::string code) const {
    const auto time = [&](const Cost& cost) {
      return cost.samples == 0 ? "" : share_cell(selection_.quantity(), cost.value, whole_.total.value);
    };
    std::vector<std::string> all{time(line.self), time(line.total), std::move(place), std::move(code)};
    if (selection_.has_waiting())
      all.insert(all.begin() + 2,
                 line.total.waiting_beside == Nanoseconds{} ? "" : seconds_cell(line.total.waiting_beside));
    return all;
  }

  void add_row(const Line& line, std::string place, const std::string& code, Record record) {
    const std::size_t indent = leading_blanks(code);
    table_.add(cells(line, std::move(place), code.substr(indent)),
               share(line.total.value, whole_.total.value) >= 0.1 ? Tone::Hot : Tone::Plain, std::string(indent, ' '));
    record = with_amounts(std::move(record), selection_, line);
    if (selection_.has_waiting()) record.push_back({"total_waiting_seconds", to_seconds(line.total.waiting_beside)});
    records_.push_back(std::move(record));
  }

  const Selection& selection_;
  const Line& whole_;
  const ReadSource& read_source_;
  TextTable table_;
  std::vector<Record> records_;
};

void add_listings(Annotator& annotator, const std::vector<Listing>& listings, const FunctionLines& lines,
                  const Labels& labels, const ViewOptions& options, const std::optional<SourceLine>& focus) {
  constexpr std::size_t one_screen = 30;  // in instructions, which have source lines between them
  std::vector<Stretch> wholes;
  std::size_t instructions = 0;
  for (const Listing& listing : listings) {
    wholes.push_back({&listing, costs_of(listing, lines)});
    instructions += listing.instructions.size();
  }
  const bool opens_at_hottest = options.format == Format::Text && instructions > one_screen;
  if (opens_at_hottest) {
    const char* rank = "The hottest";
    std::vector<Stretch> stretches = hot_stretches(wholes, lines.whole, focus);
    // A line that only calls inlined code has no instruction of its own.
    const std::string of_line = focus && !stretches.empty() ? fmt::format(" of line {}", focus->line) : "";
    if (stretches.empty()) stretches = hot_stretches(wholes, lines.whole, std::nullopt);
    for (const Stretch& stretch : stretches) {
      annotator.add_title(fmt::format("{} instructions{}, in {}", std::exchange(rank, "More hot"), of_line,
                                      labels.function(stretch.listing->function)));
      annotator.add_instructions(stretch);
    }
    annotator.add_title("");
    // The rest would scroll them out of sight.
    if (options.style.width)
      return annotator.add_title(
          fmt::format("All {} instructions follow when the output goes to a file or a pager.", instructions),
          Tone::Dim);
  }
  for (const Stretch& whole : wholes) {
    annotator.add_title((opens_at_hottest ? "All of " : "") + labels.function(whole.listing->function));
    annotator.add_instructions(whole);
  }
}

std::string title_of(const std::string& subject, const Line& whole, const Selection& selection,
                     const TextStyle& style) {
  const Quantity& quantity = selection.quantity();
  return paragraph(
      fmt::format("{}: {} in its own and {} code, {} with its calls ({:.1f}% of {})", subject,
                  quantity.text(whole.self.value), selection.filter().keeps_library_code ? "inlined" : "library",
                  quantity.text(whole.total.value), 100 * share(whole.total.value, selection.total().value),
                  quantity.text(selection.total().value)),
      style, Tone::Bold);
}

// By Self or, in a file whose time is mostly in its calls, by Total.
std::string hottest_lines(const FileLines& lines) {
  constexpr std::size_t most = 5;
  const bool by_self = 2 * lines.whole.self.with_waiting() > lines.whole.total.with_waiting();
  std::map<std::uint32_t, std::int64_t> costs;
  for (const auto& [number, line] : lines.file.lines) {
    if (const std::int64_t cost = (by_self ? line.self : line.total).with_waiting(); number > 0 && cost > 0)
      costs[number] = cost;
  }
  std::vector<std::string> parts;
  for (const auto& [number, cost] : ranked(costs)) {
    if (parts.size() < most)
      parts.push_back(fmt::format("{} ({:.1f}%)", number, 100 * share(cost, lines.whole.total.with_waiting())));
  }
  return fmt::format("Hottest lines by {}: {}", by_self ? "Self" : "Total", fmt::join(parts, ", "));
}

}  // namespace

std::string annotate_view(const Selection& selection, const std::vector<FunctionId>& functions,
                          const FunctionLines& lines, const std::vector<Listing>& listings,
                          const ReadSource& read_source, const ViewOptions& options,
                          const std::optional<SourceLine>& focus) {
  const Labels labels(selection, options.style.full_names);
  const Function& function = selection.functions()[functions.front()];
  Annotator annotator(selection, lines.whole, read_source, listings.empty() ? "Line" : "Address",
                      listings.empty() ? "Source" : "Code");
  if (listings.empty()) {
    for (const FunctionLines::File& file : lines.own) {
      const bool starts_here = function.symbol && file.source && file.source->path == function.file;
      annotator.add_file(
          file, lines_around_samples(file, annotator.text_of(file), false, starts_here ? function.symbol->line : 0),
          false);
    }
    for (const FunctionLines::File& file : lines.inlined)
      annotator.add_file(file, lines_around_samples(file, annotator.text_of(file), true, 0), true);
  } else {
    add_listings(annotator, listings, lines, labels, options, focus);
  }
  if (options.format != Format::Text) {
    return data_of(selection, options.format, annotator.take_records(), 0,
                   with_amounts({{"function", function.name}, {"module", labels.module(function.module)}}, selection,
                                lines.whole));
  }
  const std::string subject =
      fmt::format("{} in {}", options.style.full_names ? function.name : labels.plain_function(functions.front()),
                  labels.module(function.module));
  return title_of(subject, lines.whole, selection, options.style) + '\n' + annotator.table().render(options.style);
}

std::string annotate_file_view(const Selection& selection, const FileLines& lines, std::uint32_t line,
                               const ReadSource& read_source, const ViewOptions& options) {
  const std::string& path = lines.file.source->path;
  Annotator annotator(selection, lines.whole, read_source, "Line", "Source");
  const SourceLines* text = annotator.text_of(lines.file);
  if (text && line > text->size() && !lines.file.lines.contains(line)) {
    throw Error(fmt::format("{} has only {}", path, counted(text->size(), "line")),
                fmt::format("`prof annotate {}` shows all of them", file_name_of(path)));
  }
  annotator.add_file(lines.file, lines_of_file(lines.file, text, line), false, line);
  if (options.format != Format::Text) {
    return data_of(selection, options.format, annotator.take_records(), 0,
                   with_amounts({{"file", path}}, selection, lines.whole));
  }
  // A terminal shows the end of a long file, and a pager its start.
  const std::string hottest = paragraph(hottest_lines(lines), options.style);
  return title_of(std::string(file_name_of(path)), lines.whole, selection, options.style) +
         (options.style.width ? "" : hottest) + '\n' + annotator.table().render(options.style) +
         (options.style.width ? '\n' + hottest : "");
}

}  // namespace prof
