#pragma once

#include <variant>

namespace prof {

namespace store {
class Writer;
}
class LiveWindow;

// Where a recording's samples go: to a file, or to `prof top`. It is never null.
using Destination = std::variant<store::Writer*, LiveWindow*>;

}  // namespace prof
