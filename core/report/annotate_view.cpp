#include "core/report/annotate_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/base/text/file_name.h"
#include "core/base/text/letters.h"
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

// Collects the same rows for text and for programs.
class Annotator {
 public:
  Annotator(const Selection& selection, const FunctionLines& lines, const ReadSource& read_source,
            const char* place_title, const char* code_title)
      : selection_(selection), lines_(lines), read_source_(read_source), table_(columns(place_title, code_title)) {}

  // `first_line` is where the function starts in this file, or 0.
  void add_file(const FunctionLines::File& file, bool is_inlined, std::uint32_t first_line) {
    const SourceFile source = file.source ? *file.source : SourceFile{};
    const std::vector<std::string>* text = source.path.empty() ? nullptr : read_source_(source);
    const std::string title = source.path.empty() ? "code without lines" : source.path + (text ? "" : " (not found)");
    table_.add_line(is_inlined ? "inlined from " + title : title, Tone::Bold);

    // The function is shown whole unless it has long cold stretches; inlined code only where it ran.
    const std::uint32_t context = !text ? 0 : is_inlined ? 1 : 3;
    constexpr std::uint32_t longest_cold_stretch = 25;
    std::set<std::uint32_t> shown;
    if (first_line > 0 && text) shown.insert(first_line);
    for (const auto& entry : file.lines) {
      const std::uint32_t line = entry.first;
      shown.insert(line);
      if (line == 0 || !text || line > text->size()) continue;
      const std::uint32_t last = *std::prev(shown.lower_bound(line), shown.lower_bound(line) == shown.begin() ? 0 : 1);
      const std::uint32_t from =
          !is_inlined && last > 0 && line - last <= longest_cold_stretch ? last : line - std::min(line - 1, context);
      for (std::uint32_t near = from; near <= std::min<std::size_t>(line + context, text->size()); ++near)
        shown.insert(near);
    }
    std::uint32_t previous = 0;
    for (const std::uint32_t line : shown) {
      if (text && previous > 0 && line > previous + 1) table_.add(cells({}, "...", ""), Tone::Dim);
      previous = line;
      const auto cost = file.lines.find(line);
      const std::string code = line == 0 ? "(no line)" : text_at(text, line);
      add_row(cost == file.lines.end() ? Line{} : cost->second, line == 0 ? "" : std::to_string(line), code,
              {{"file", text_or_null(source.path)},
               {"line", line ? count_value(line) : Value()},
               {"inlined", is_inlined},
               {"source", text && line ? Value(code) : Value()}});
    }
  }

  void add_listing(const Listing& listing, const std::string& title) {
    table_.add_line(title, Tone::Bold);
    const std::map<std::uint64_t, Line>& costs = lines_.instructions.at(listing.function);
    const Listing::Instruction* previous = nullptr;
    for (const Listing::Instruction& instruction : listing.instructions) {
      if (instruction.line > 0 &&
          (!previous || previous->line != instruction.line || previous->file != instruction.file)) {
        const std::string code = text_at(read_source_(instruction.file), instruction.line);
        table_.add(cells({}, "",
                         fmt::format("{}:{}  {}", file_name_of(instruction.file.path), instruction.line,
                                     code.substr(leading_blanks(code)))),
                   Tone::Dim);
      }
      previous = &instruction;
      Line sum;
      for (auto cost = costs.lower_bound(instruction.address);
           cost != costs.end() && cost->first < instruction.address + instruction.size; ++cost) {
        sum.self += cost->second.self;
        sum.total += cost->second.total;
      }
      const std::string code =
          instruction.target.empty() ? instruction.text : fmt::format("{} <{}>", instruction.text, instruction.target);
      add_row(sum, fmt::format("{:x}", instruction.address), instruction_indent + code,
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
  static std::string text_at(const std::vector<std::string>* text, std::uint32_t line) {
    return text && line <= text->size() ? without_tabs((*text)[line - 1]) : "";
  }

  std::vector<TextTable::Column> columns(const char* place_title, const char* code_title) const {
    std::vector<TextTable::Column> all{{"Self"}, {"Total"}, {place_title}, {code_title, TextTable::Kind::Name}};
    if (selection_.has_waiting()) all.insert(all.begin() + 2, {"Waiting"});
    return all;
  }

  std::vector<std::string> cells(const Line& line, std::string place, std::string code) const {
    const auto time = [&](const Cost& cost) {
      return cost.samples == 0 ? "" : time_cell(cost.duration(), lines_.whole.total.duration());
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
               share(line.total.value, lines_.whole.total.value) >= 0.1 ? Tone::Hot : Tone::Plain,
               std::string(indent, ' '));
    record.insert(record.end(), {{"self_seconds", line.self.seconds()}, {"total_seconds", line.total.seconds()}});
    if (selection_.has_waiting()) record.push_back({"total_waiting_seconds", to_seconds(line.total.waiting_beside)});
    records_.push_back(std::move(record));
  }

  const Selection& selection_;
  const FunctionLines& lines_;
  const ReadSource& read_source_;
  TextTable table_;
  std::vector<Record> records_;
};

}  // namespace

std::string annotate_view(const Selection& selection, const std::vector<FunctionId>& functions,
                          const FunctionLines& lines, const std::vector<Listing>& listings,
                          const ReadSource& read_source, const ViewOptions& options) {
  const Labels labels(selection, options.style.full_names);
  const Function& function = selection.functions()[functions.front()];
  Annotator annotator(selection, lines, read_source, listings.empty() ? "Line" : "Address",
                      listings.empty() ? "Source" : "Code");
  for (const Listing& listing : listings) annotator.add_listing(listing, labels.function(listing.function));
  if (listings.empty()) {
    for (const FunctionLines::File& file : lines.own) {
      const bool starts_here = function.symbol && file.source && file.source->path == function.file;
      annotator.add_file(file, false, starts_here ? function.symbol->line : 0);
    }
    for (const FunctionLines::File& file : lines.inlined) annotator.add_file(file, true, 0);
  }
  if (options.format != Format::Text) {
    return data_of(selection, options.format, annotator.take_records(), 0,
                   {{"function", function.name},
                    {"module", labels.module(function.module)},
                    {"self_seconds", lines.whole.self.seconds()},
                    {"total_seconds", lines.whole.total.seconds()}});
  }
  const std::string title =
      fmt::format("{} in {}: {:.3f} s in its own and inlined code, {:.3f} s with its calls ({:.1f}% of {:.3f} s)",
                  options.style.full_names ? function.name : labels.plain_function(functions.front()),
                  labels.module(function.module), lines.whole.self.seconds(), lines.whole.total.seconds(),
                  100 * share(lines.whole.total.value, selection.total().value), selection.total().seconds());
  return paragraph(title, options.style, Tone::Bold) + '\n' + annotator.table().render(options.style);
}

}  // namespace prof
