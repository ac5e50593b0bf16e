#include "platform/interrupt.h"

#include <sys/signalfd.h>
#include <unistd.h>

#include "platform/linux/descriptor.h"
#include "platform/linux/processes/signal_mask.h"

namespace prof::platform {

struct InterruptWatch::State {
  Descriptor signals;
};

InterruptWatch::InterruptWatch() {
  sigset_t watched = signal_set({SIGINT, SIGTERM});
  struct sigaction hangup{};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaddset(&watched, SIGHUP);  // nohup is honoured
  pthread_sigmask(SIG_BLOCK, &watched, nullptr);
  state_ = std::make_unique<State>(Descriptor(signalfd(-1, &watched, SFD_NONBLOCK | SFD_CLOEXEC)));
}

// The signals stay blocked: prof is about to exit, and a late one must not change its status.
InterruptWatch::~InterruptWatch() = default;

std::optional<Interrupt> InterruptWatch::poll() {
  std::optional<Interrupt> latest;
  signalfd_siginfo info{};
  while (read(state_->signals.get(), &info, sizeof info) == sizeof info) {
    latest = Interrupt{static_cast<int>(info.ssi_signo), info.ssi_code == SI_KERNEL};
  }
  return latest;
}

}  // namespace prof::platform
