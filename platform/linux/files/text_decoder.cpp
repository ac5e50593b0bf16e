#include "platform/text_decoder.h"

#include <iconv.h>

#include <array>
#include <cerrno>
#include <cstdint>

namespace prof::platform {
namespace {

class Iconv final : public TextDecoder {
 public:
  explicit Iconv(iconv_t converter) : converter_(converter, iconv_close) {}

  std::size_t decode(std::string_view bytes, std::string& utf8) override {
    char* next = const_cast<char*>(bytes.data());  // iconv only reads it
    std::size_t left = bytes.size();
    bool has_more = left > 0;
    while (has_more) has_more = convert(&next, &left, utf8);
    // Some encodings hold a letter back, in case an accent follows. Null input releases it.
    convert(nullptr, nullptr, utf8);
    return bytes.size() - left;
  }

 private:
  // Returns whether it stopped only because the buffer was full.
  bool convert(char** next, std::size_t* left, std::string& utf8) {
    char* end = buffer_.data();
    std::size_t room = buffer_.size();
    const bool is_full = iconv(converter_.get(), next, left, &end, &room) == SIZE_MAX && errno == E2BIG;
    utf8.append(buffer_.data(), end);
    return is_full;
  }

  std::unique_ptr<void, int (*)(iconv_t)> converter_;
  std::array<char, 4096> buffer_{};
};

}  // namespace

std::unique_ptr<TextDecoder> open_text_decoder(const std::string& encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) return nullptr;
  return std::make_unique<Iconv>(converter);
}

}  // namespace prof::platform
