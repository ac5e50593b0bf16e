#include "symbolize/locate/protect_module.h"
#include "symbolize/unwind/cfi/cfi_stepper.h"
#include "symbolize/unwind/cfi/jit_stepper.h"
#include "symbolize/unwind/frame_pointer_stepper.h"
#include "symbolize/unwind/make_unwinder.h"
#include "symbolize/unwind/pdata/pdata_stepper.h"
#include "symbolize/unwind/pe32/pe32_stepper.h"
#include "symbolize/unwind/stack_walker.h"

namespace prof {

// The JIT compilers of Node, Java and .NET keep frame pointers on Linux, or can be told to.
std::unique_ptr<Unwinder> make_unwinder(const std::vector<std::string>& symbol_paths,
                                        const std::vector<std::string>& named_modules) {
  return std::make_unique<StackWalker>(StepperChoices{
      .openers = {jit_opener(real_time()), cfi_opener(symbol_paths), pdata_opener(), pe32_opener(symbol_paths)},
      .fallback = std::make_unique<FramePointerStepper>(),
      .unreadable_origin = ElfOrigin{},
      .protect = [named_modules](ModuleSource& source) { protect_if_users_own(source, named_modules); }});
}

}  // namespace prof
