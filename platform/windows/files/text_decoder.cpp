#include "platform/text_decoder.h"

#include <array>
#include <charconv>
#include <map>
#include <optional>

#include "core/base/text/letters.h"
#include "platform/windows/win32.h"

namespace prof::platform {
namespace {

// The numbers are from Microsoft's "Code Page Identifiers". MultiByteToWideChar takes neither of these two.
constexpr UINT utf16_little_endian = 1200;
constexpr UINT utf16_big_endian = 1201;

// Windows knows encodings only by number. These are the names that iconv has for them.
std::optional<UINT> code_page_named(const std::string& encoding) {
  std::string name = lower_case(encoding);
  std::erase_if(name, [](char letter) { return letter == '-' || letter == '_'; });
  const std::map<std::string_view, UINT> named{{"utf8", CP_UTF8},
                                               {"utf16", utf16_little_endian},
                                               {"utf16le", utf16_little_endian},
                                               {"utf16be", utf16_big_endian},
                                               {"latin1", 28591},
                                               {"latin2", 28592},
                                               {"latin9", 28605},
                                               {"koi8r", 20866},
                                               {"koi8u", 21866},
                                               {"macintosh", 10000},
                                               {"shiftjis", 932},
                                               {"sjis", 932},
                                               {"eucjp", 20932},
                                               {"gbk", 936},
                                               {"gb2312", 936},
                                               {"gb18030", 54936},
                                               {"euckr", 949},
                                               {"big5", 950}};
  if (const auto found = named.find(name); found != named.end()) return found->second;

  // Each prefix is followed by a number, which is added to the base.
  const std::map<std::string_view, UINT> bases{{"cp", 0}, {"windows", 0}, {"ibm", 0}, {"iso8859", 28590}};
  for (const auto& [prefix, base] : bases) {
    if (!name.starts_with(prefix)) continue;
    const char* end = name.data() + name.size();
    std::uint16_t number = 0;
    const auto parsed = std::from_chars(name.data() + prefix.size(), end, number);
    if (parsed.ec == std::errc{} && parsed.ptr == end) return base + number;
  }
  return std::nullopt;
}

// Windows does not say where a conversion failed, so this converts one character at a time.
class CodePage final : public TextDecoder {
 public:
  explicit CodePage(UINT number) : number_(number) {}

  std::size_t decode(std::string_view bytes, std::string& utf8) override {
    std::size_t used = 0;
    for (std::size_t length = 1; length <= longest_character && used + length <= bytes.size();) {
      if (append_character(bytes.substr(used, length), utf8)) {
        used += length;
        length = 1;
      } else {
        ++length;
      }
    }
    return used;
  }

 private:
  static constexpr std::size_t longest_character = 4;  // in bytes

  bool append_character(std::string_view bytes, std::string& utf8) const {
    const std::wstring wide = to_utf16(bytes);
    std::array<char, 4 * longest_character> text{};
    const int size = WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS, wide.data(), static_cast<int>(wide.size()),
                                         text.data(), text.size(), nullptr, nullptr);
    utf8.append(text.data(), size);
    return size > 0;
  }

  // Empty unless the bytes are whole characters.
  std::wstring to_utf16(std::string_view bytes) const {
    std::wstring wide;
    if (number_ == utf16_little_endian || number_ == utf16_big_endian) {
      const std::size_t high = number_ == utf16_little_endian ? 1 : 0;
      for (std::size_t at = 0; bytes.size() % 2 == 0 && at < bytes.size(); at += 2)
        wide += static_cast<wchar_t>(MAKEWORD(bytes[at + 1 - high], bytes[at + high]));
      return wide;
    }
    wide.resize(longest_character);
    wide.resize(MultiByteToWideChar(number_, MB_ERR_INVALID_CHARS, bytes.data(), static_cast<int>(bytes.size()),
                                    wide.data(), static_cast<int>(wide.size())));
    return wide;
  }

  UINT number_;
};

}  // namespace

std::unique_ptr<TextDecoder> open_text_decoder(const std::string& encoding) {
  const std::optional<UINT> number = code_page_named(encoding);
  if (!number) return nullptr;
  auto decoder = std::make_unique<CodePage>(*number);
  // This fails for a code page that is not installed, and for those, such as ISO-2022, that Windows cannot check.
  std::string text;
  if (decoder->decode("aa", text) == 0) return nullptr;
  return decoder;
}

}  // namespace prof::platform
