#pragma once

namespace prof {

// What Microsoft's linker and lld fill the gaps between functions with. It is int3, but it is never run, so it is
// skipped as filler and not decoded.
inline constexpr char padding_byte = '\xcc';

}  // namespace prof
