#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

namespace prof::platform {

// The system's converter from one encoding to UTF-8: iconv on Linux, and MultiByteToWideChar on Windows.
class TextDecoder {
 public:
  virtual ~TextDecoder() = default;

  // Appends the text up to the first bytes that are not valid, and returns how many bytes it has used.
  virtual std::size_t decode(std::string_view bytes, std::string& utf8) = 0;
};

// Null if the system knows no encoding by that name. Case does not matter.
std::unique_ptr<TextDecoder> open_text_decoder(const std::string& encoding);

}  // namespace prof::platform
