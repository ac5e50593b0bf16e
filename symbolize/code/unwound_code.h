#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "core/base/address_range.h"
#include "symbolize/image/image.h"

namespace prof {

// The code of one entry in a module's unwind tables. It is a function, or a part that was split off one.
struct UnwoundCode {
  AddressRange range;
  std::optional<std::uint64_t> part_of;     // the function's entry, where the tables say that this is a part
  bool starts_in_frame = false;             // it does not start as a call would leave the stack, so it is no function
  std::vector<std::uint64_t> landing_pads;  // where exceptions lead; known only from .eh_frame
};

// An .eh_frame section up to its first CIE of a version that no compiler writes there, which can crash LLVM's parser.
std::string_view parsable_part(std::string_view eh_frame);

// From .eh_frame or .pdata, which stripping leaves. Whatever is damaged is left out.
std::vector<UnwoundCode> unwound_code(const Image& image);

}  // namespace prof
