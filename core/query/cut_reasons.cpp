#include "core/query/cut_reasons.h"

namespace prof {

CutExplanation explain_cut(CutReason reason, const RecordingInfo& info) {
  switch (reason) {
    case CutReason::NotRecorded:
      break;
    case CutReason::TooDeep:
      return {"too_deep", "the stack is larger than its copy",
              info.sampler == "perf" ? "--sampler ptrace copies a stack of up to 1 MB whole, and perf events only 64 KB"
                                     : "move large local arrays to the heap, or recurse less deeply"};
    case CutReason::UntouchedPage:
      return {"untouched_page", "the kernel's copy stopped at a page of the stack that had never been used",
              "--sampler ptrace reads past it"};
    case CutReason::SignalStack:
      return {"signal_stack", "a signal handler ran on a stack of its own",
              "install the handler without SA_ONSTACK while you profile"};
    case CutReason::NoUnwindData:
      return {"no_unwind_data", "code has neither unwind tables nor frame pointers",
              "give either to the code just below [truncated] in the top-down view"};
    case CutReason::UnknownCaller:
      return {"unknown_caller", "the unwind tables led to no known code",
              "look for assembly or a switch of stacks just below [truncated] in the top-down view"};
    case CutReason::NoRegisters:
      return {"no_registers", "a frame needs a register that Linux does not tell of a blocked thread",
              "building that code with -fomit-frame-pointer and without alloca avoids the need"};
    case CutReason::NoStack:
      return {"no_stack", "none of the stack could be read", "`prof doctor` shows what is allowed"};
  }
  return {"not_recorded", "the recording does not say why", "record again with this prof"};
}

}  // namespace prof
