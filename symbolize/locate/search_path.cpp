#include "symbolize/locate/search_path.h"

#include "core/base/text/file_name.h"
#include "core/base/text/letters.h"
#include "core/base/text/split.h"

namespace prof {
namespace {

std::string trimmed(std::string_view place) {
  while (place.starts_with(' ') || place.starts_with('"')) place.remove_prefix(1);
  while (place.size() > 1 && std::string_view(" \"/\\").find(place.back()) != std::string_view::npos)
    place.remove_suffix(1);
  return std::string(without_extended_prefix(place));
}

bool is_url(std::string_view place) {
  const std::string lower = lower_case(place);
  return lower.starts_with("http://") || lower.starts_with("https://");
}

}  // namespace

void SearchPath::add(std::string_view list) {
  std::string general_cache;  // cache* applies to all that follows it
  for (const std::string_view element : split(list, ';')) {
    std::vector<std::string_view> parts = split(element, '*');
    const std::string keyword = lower_case(trimmed(parts.front()));
    if (parts.size() > 1 && (keyword == "srv" || keyword == "cache" || keyword == "symsrv")) {
      parts.erase(parts.begin(), parts.begin() + (keyword == "symsrv" ? 2 : 1));  // the second names a DLL
    } else {
      parts = {element};
    }
    std::string cache;
    for (const std::string_view part : parts) {
      std::string place = trimmed(part);
      if (is_url(place)) {
        servers.push_back({std::move(place), cache.empty() ? general_cache : cache});
      } else if (!place.empty()) {
        if (cache.empty()) cache = place;
        folders.push_back(std::move(place));
      }
    }
    if (keyword == "cache") general_cache = cache;
  }
}

}  // namespace prof
