#include "symbolize/locate/protect_module.h"
#include "symbolize/unwind/generated/generated_stepper.h"
#include "symbolize/unwind/make_unwinder.h"
#include "symbolize/unwind/past_image_stepper.h"
#include "symbolize/unwind/pdata/pdata_stepper.h"
#include "symbolize/unwind/pe32/pe32_stepper.h"
#include "symbolize/unwind/stack_walker.h"

namespace prof {

// CFI is read with elfutils, which has no Windows build. Frame pointers are no fallback here: Windows' x86-64
// convention lets a frame pointer point anywhere in its frame, so they form no chain.
std::unique_ptr<Unwinder> make_unwinder(const std::vector<std::string>& symbol_paths,
                                        const std::vector<std::string>& named_modules) {
  return std::make_unique<StackWalker>(StepperChoices{
      .openers = {generated_code_opener(symbol_paths, real_time()), pdata_opener(), pe32_opener(symbol_paths)},
      .fallback = std::make_unique<PastImageStepper>(),
      .unreadable_origin = PeOrigin{},
      .protect = [named_modules](ModuleSource& source) { protect_if_users_own(source, named_modules); }});
}

}  // namespace prof
