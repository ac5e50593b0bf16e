#include "core/export/html.h"

#include "core/export/assets.h"
#include "core/export/gzip.h"
#include "core/export/page_description.h"
#include "core/export/page_samples.h"

// The page's data is gzipped and in base64, so no name can be taken for markup. page/data.js describes its layout.
namespace prof {
namespace {

std::string base64(std::string_view bytes) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    const std::string_view group = bytes.substr(at, 3);
    unsigned value = 0;
    for (std::size_t index = 0; index < 3; ++index)
      value = value << 8 | (index < group.size() ? static_cast<unsigned char>(group[index]) : 0);
    for (std::size_t index = 0; index < 4; ++index)
      text += index <= group.size() ? digits[value >> (18 - 6 * index) & 63] : '=';
  }
  return text;
}

}  // namespace

Export to_html(const Selection& selection, const ReadPageSource& read_source) {
  Export result{std::string(assets::page_html)};
  Record description = page_description(selection);
  description.push_back({"sources", page_sources(selection, read_source, result.notes)});
  ByteWriter data;
  data.string(to_compact_json(description));
  write_page_samples(selection, data);
  for (const auto& [mark, text] : {std::pair("/*style*/", std::string(assets::page_style)),
                                   {"/*script*/", std::string(assets::page_script)},
                                   {"<!--data-->", base64(gzip(data.data()))}}) {
    result.bytes.replace(result.bytes.find(mark), std::string_view(mark).size(), text);
  }
  return result;
}

}  // namespace prof
