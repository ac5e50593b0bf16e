#include "core/base/error.h"
#include "symbolize/image/xz.h"

namespace prof {

std::string decompress_xz(std::string_view /*compressed*/) {
  throw Error("it is compressed with xz, which only prof for Linux reads");
}

}  // namespace prof
