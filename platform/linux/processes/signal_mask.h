#pragma once

#include <csignal>
#include <initializer_list>

// prof blocks signals and never ignores or handles them, so a launched command needs only its mask cleared to
// inherit just what prof itself was given.
namespace prof::platform {

inline sigset_t signal_set(std::initializer_list<int> signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  return set;
}

inline sigset_t signals_that_prof_blocks() { return signal_set({SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ, SIGCHLD}); }

}  // namespace prof::platform
