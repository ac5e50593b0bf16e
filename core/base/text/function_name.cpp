#include "core/base/text/function_name.h"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <map>

#include "core/base/text/name_outline.h"

namespace prof {
namespace {

using Detail = NameOutline::Detail;
using Kind = NameOutline::Kind;
constexpr auto npos = std::string_view::npos;

// The suffixes of names that are not mangled; a demangler puts any suffix in brackets. Those with a dollar are MSVC's.
constexpr std::array<std::string_view, 9> clone_suffixes{
    ".cold", ".isra", ".constprop", ".lto_priv", ".llvm", ".localalias", ".specialized", ".__uniq", "$catch$"};
constexpr std::array<std::string_view, 9> part_suffixes{
    ".part", "._omp_fn", "._loopfn", ".omp_outlined", ".omp_outlined_debug__", "$omp$", "$fin$", "$filt$", "$dtor$"};
constexpr std::array<std::string_view, 5> coroutine_suffixes{"(.resume", "(.actor", "(.destroy", "(.cleanup",
                                                             "$_ResumeCoro$"};

std::size_t find_suffix(std::string_view name, std::span<const std::string_view> suffixes) {
  std::size_t first = npos;
  for (const std::string_view suffix : suffixes) {
    const std::size_t at = name.find(suffix);
    if (at == npos) continue;
    const char next = at + suffix.size() < name.size() ? name[at + suffix.size()] : '.';
    const bool word_goes_on = std::isalnum(static_cast<unsigned char>(next)) || next == '_';
    if (suffix.ends_with('$') || !word_goes_on) first = std::min(first, at);
  }
  return first;
}

// What is left of a clone's suffix, or of a marker such as "@plt" or " [thunk]", is the name proper.
NameOutline outline_of(std::string_view name) {
  const std::size_t marker = name.ends_with(']') ? name.rfind(" [") : name.ends_with("@plt") ? name.size() - 4 : npos;
  return {name, std::min(marker, without_clone_suffix(name).size())};
}

// The start and the end of a name say most: its namespace, and the function itself.
std::string within_length(std::string text, std::string_view name) {
  constexpr std::size_t longest = 160;
  constexpr std::size_t kept_at_each_end = 70;
  if (text.size() <= longest) return text;
  const auto start_of_letter = [&](std::size_t at) {
    while (at > 0 && (static_cast<unsigned char>(text[at]) & 0xc0U) == 0x80) --at;  // in UTF-8
    return at;
  };
  return fmt::format("{}...{}#{}", text.substr(0, start_of_letter(kept_at_each_end)),
                     text.substr(start_of_letter(text.size() - kept_at_each_end)), hash_of_name(name));
}

// One of several names that have the same short name.
struct Namesake {
  explicit Namesake(std::string_view full_name) : name(full_name), outline(outline_of(full_name)) {}

  std::string_view proper() const { return name.substr(outline.name_start()); }

  // Parameters are what people know an overload by, so all are shown unless that is long.
  std::string text() const {
    constexpr std::size_t longest_with_all_parameters = 100;
    std::string whole =
        outline.text([&](const Detail& detail) { return detail.kind == Kind::LongParameter || differs_in(detail); });
    if (whole.size() <= longest_with_all_parameters) return whole;
    return outline.text([&](const Detail& detail) { return differs_in(detail); });
  }

  bool differs_in(const Detail& detail) const {
    // One list can be the start of another, so that they differ only just after it.
    const bool ends_at_separator =
        detail.kind == Kind::LongArgument || detail.kind == Kind::LongParameter || detail.kind == Kind::Parameters;
    const std::size_t end = detail.end + (ends_at_separator ? 1 : 0);
    return std::ranges::any_of(differences, [&](std::size_t at) { return at >= detail.begin && at < end; });
  }

  std::string_view name;
  NameOutline outline;
  std::vector<std::size_t> differences;  // the positions at which it first differs from one of the others
};

// Sorted names form a trie. A name's differences are the branches on its path.
void find_differences(std::vector<Namesake>& all) {
  std::ranges::sort(all, {}, &Namesake::proper);
  for (std::vector<std::span<Namesake>> groups{all}; !groups.empty();) {
    std::span<Namesake> group = groups.back();
    groups.pop_back();
    if (group.size() < 2) continue;
    const std::string_view first = group.front().proper();
    const std::size_t common = std::ranges::mismatch(first, group.back().proper()).in1 - first.begin();
    if (first == group.back().proper()) {
      for (Namesake& one : group) one.differences.push_back(0);  // only their return types differ
      continue;
    }
    for (Namesake& one : group) one.differences.push_back(one.outline.name_start() + common);
    while (!group.empty()) {
      const auto next = std::ranges::find_if(group, [&](const Namesake& one) {
        return one.proper().substr(common, 1) != group.front().proper().substr(common, 1);
      });
      groups.push_back(group.first(next - group.begin()));
      group = group.subspan(groups.back().size());
    }
  }
}

}  // namespace

std::string_view without_clone_suffix(std::string_view name) {
  const std::size_t end = name.ends_with(')') ? name.find(" (.") : name.rfind(" [separated code]");
  if (name.find_first_of(".$") == npos) return name.substr(0, end);
  return name.substr(0, std::min({end, find_suffix(name, clone_suffixes), find_suffix(name, part_suffixes),
                                  name.find(coroutine_suffixes.back())}));
}

bool is_split_part(std::string_view name) {
  return find_suffix(name, part_suffixes) != npos || find_suffix(name, coroutine_suffixes) != npos;
}

std::string short_name(std::string_view name, bool with_parameters) {
  return outline_of(name).text([&](const Detail& detail) {
    return with_parameters && (detail.kind == Kind::Parameters || detail.kind == Kind::LongParameter);
  });
}

std::vector<std::string> distinct_short_names(std::span<const std::string_view> names) {
  std::map<std::string_view, std::string> texts;
  std::map<std::string, std::vector<std::string_view>> by_short_name;
  for (const std::string_view name : names) {
    if (const auto [entry, is_new] = texts.try_emplace(name); is_new)
      by_short_name[entry->second = short_name(name)].push_back(name);
  }
  for (const auto& [brief, full_names] : by_short_name) {
    if (full_names.size() < 2) continue;
    std::vector<Namesake> namesakes(full_names.begin(), full_names.end());
    find_differences(namesakes);
    std::map<std::string, int> uses;
    for (const Namesake& one : namesakes) ++uses[texts[one.name] = one.text()];
    for (const Namesake& one : namesakes) {
      if (uses[texts[one.name]] > 1) texts[one.name] = one.name;
    }
  }
  std::vector<std::string> result;
  result.reserve(names.size());
  for (const std::string_view name : names) result.push_back(within_length(texts[name], name));
  return result;
}

bool is_abbreviation(std::string_view text, std::string_view name) {
  if (text.find("...") != npos && text.ends_with('#' + hash_of_name(name))) return true;
  return outline_of(name).can_be_written_as(text);
}

std::string base_name(std::string_view name) { return outline_of(without_clone_suffix(name)).bare_text(); }

std::string hash_of_name(std::string_view name) {
  return fmt::format("{:08x}", crc32_z(0, reinterpret_cast<const Bytef*>(name.data()), name.size()));
}

}  // namespace prof
