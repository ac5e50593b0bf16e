#include "symbolize/unwind/cfi/cfi_unwinder.h"
#include "symbolize/unwind/make_unwinder.h"

namespace prof {

std::unique_ptr<Unwinder> make_unwinder() { return std::make_unique<CfiUnwinder>(); }

}  // namespace prof
