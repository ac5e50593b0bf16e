#include "symbolize/runtime/jit/perf_map.h"

#include <algorithm>
#include <utility>

#include "core/base/text/hex_field.h"

namespace prof {
namespace {

constexpr std::size_t block_size = 64 << 10;
// A map that was emptied under its writer starts with a hole, which reads as zeros and can be of any size.
constexpr std::uint64_t most_zeros = 1 << 30;
constexpr std::size_t compared_bytes = 256;
constexpr std::size_t longest_line = longest_jit_name + 64;

}  // namespace

std::optional<JitFunction> parse_perf_map_line(std::string_view line) {
  if (line.ends_with('\r')) line.remove_suffix(1);
  const std::optional<std::uint64_t> start = take_hex_field(line);
  const std::optional<std::uint64_t> size = start ? take_hex_field(line) : std::nullopt;
  if (!size || line.empty() || *start + *size <= *start) return std::nullopt;
  return JitFunction{AddressRange::sized(*start, *size), std::string(line.substr(0, longest_jit_name))};
}

void PerfMapFollower::read(const std::shared_ptr<GrowingFile>& file, JitFunctions& functions) {
  const TimePoint start = time_.now();
  if (file_ && was_rewritten()) begin_list(file_, functions);
  if (file && file != file_) {
    if (file_) read_new_lines(functions);
    begin_list(file, functions);
  }
  if (file_) read_new_lines(functions);
  last_reading_ = start;
}

void PerfMapFollower::read_to_end(const std::shared_ptr<GrowingFile>& file, JitFunctions& functions) {
  read(file, functions);
  end_line(functions);
  end_list(functions);
}

bool PerfMapFollower::was_rewritten() {
  return file_->read(offset_ - last_bytes_.size(), last_bytes_.size()) != last_bytes_;
}

void PerfMapFollower::end_list(JitFunctions& functions) {
  if (!list_found_) return;
  for (const auto& [hash, function] : earlier_list_) functions.at(function).gone_by = *list_found_;
}

void PerfMapFollower::begin_list(std::shared_ptr<GrowingFile> file, JitFunctions& functions) {
  if (list_found_) {
    end_list(functions);
    list_found_.reset();
    before_earlier_list_ = before_list_;
    earlier_list_ = std::exchange(list_, {});
  }
  before_list_ = last_reading_;
  file_ = std::move(file);
  offset_ = 0;
  last_bytes_.clear();
  line_.clear();
}

void PerfMapFollower::read_new_lines(JitFunctions& functions) {
  const std::uint64_t size = file_->size();
  size_read_ = time_.now();
  while (offset_ < size) {
    const std::string block = file_->read(offset_, std::min<std::uint64_t>(size - offset_, block_size));
    if (block.empty() || skipped_zeros_ > most_zeros) return;
    if (block.find_first_not_of('\0') == std::string::npos) skipped_zeros_ += block.size();
    offset_ += block.size();
    last_bytes_ = block.substr(block.size() - std::min(block.size(), compared_bytes));
    for (std::string_view rest = block; !rest.empty();) {
      const std::size_t end = rest.find('\n');
      line_ += rest.substr(0, std::min(end, longest_line - line_.size()));
      if (end == std::string_view::npos) break;
      rest.remove_prefix(end + 1);
      end_line(functions);
    }
  }
}

void PerfMapFollower::end_line(JitFunctions& functions) {
  const std::string line = std::exchange(line_, {});
  std::optional<JitFunction> function = parse_perf_map_line(line);
  if (!function) return;
  const std::size_t hash = std::hash<std::string>()(line);
  if (!list_found_) list_found_ = size_read_;
  const auto known = earlier_list_.extract(hash);
  list_[hash] = known ? known.mapped() : functions.size();
  if (known) return;
  // What is new in a whole list can have been made at any time since the list before.
  function->earliest = before_earlier_list_.value_or(last_reading_);
  function->latest = size_read_;
  functions.push_back(std::move(*function));
}

}  // namespace prof
