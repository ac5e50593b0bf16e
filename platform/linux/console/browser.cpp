#include "platform/browser.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "core/base/error.h"
#include "platform/linux/processes/signal_mask.h"

namespace prof::platform {

void open_in_browser(const std::string& path) {
  const char* chosen = std::getenv("BROWSER");
  if (!chosen && !std::getenv("DISPLAY") && !std::getenv("WAYLAND_DISPLAY"))
    throw Error("there is no display, and BROWSER is not set");
  const std::string file = std::filesystem::absolute(path);
  const std::array<const char*, 3> argv{chosen ? chosen : "xdg-open", file.c_str(), nullptr};

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  const sigset_t none = signal_set({});
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSID);
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_addopen(&streams, stream, "/dev/null", O_RDWR, 0);
  pid_t child = 0;
  const int failure = posix_spawnp(&child, argv[0], &streams, &attributes, const_cast<char**>(argv.data()), environ);
  posix_spawn_file_actions_destroy(&streams);
  posix_spawnattr_destroy(&attributes);
  if (failure != 0)
    throw Error(
        fmt::format("cannot run '{}'{}: {}", argv[0], chosen ? ", which BROWSER names" : "", std::strerror(failure)));
}

}  // namespace prof::platform
