#include "platform/doctor.h"

#include <fmt/core.h>

#include "core/base/error.h"
#include "platform/known_work.h"
#include "platform/windows/processes/security.h"
#include "platform/windows/processes/suspension.h"

namespace prof::platform {

std::vector<Trial> trials() {
  return {{"sampler",
           [] {
             return fmt::format("{} samples of a test process",
                                sample_busy_child(own_program(), SamplerOptions::Method::Auto).samples);
           }},
          {"safety if prof is killed",
           [] {
             const Handle self(OpenThread(THREAD_ALL_ACCESS, FALSE, GetCurrentThreadId()));
             return Suspender().open(self.get(), GetCurrentThreadId()).state_change
                        ? "the kernel undoes suspensions"
                        : "a guardian process undoes suspensions";
           }},
          {"services and other users' processes",
           [] {
             if (enable_debug_privilege()) return "SeDebugPrivilege is held";
             throw Error("SeDebugPrivilege is not held",
                         "run prof from an elevated prompt: powershell Start-Process cmd -Verb RunAs");
           }},
          {"call probes", try_probes},
          {"events, for record -e",
           []() -> std::string {
             throw Error("on Windows they need a driver or a system trace, which prof does not use",
                         "none: prof samples events only on Linux");
           }},
          {"kernel frames and symbols", []() -> std::string {
             throw Error("on Windows they need a driver or a system trace, which prof does not use",
                         "none: time in the kernel shows under the system call that entered it");
           }}};
}

}  // namespace prof::platform
