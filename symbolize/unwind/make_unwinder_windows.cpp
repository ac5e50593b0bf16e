#include "symbolize/unwind/make_unwinder.h"
#include "symbolize/unwind/pdata/pdata_unwinder.h"

namespace prof {

std::unique_ptr<Unwinder> make_unwinder() { return std::make_unique<PdataUnwinder>(); }

}  // namespace prof
