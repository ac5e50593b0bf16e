#include "platform/control.h"

#include "platform/control_name.h"
#include "platform/windows/processes/security.h"

namespace prof::platform {
namespace {

std::wstring pipe_name(const std::string& recording_path) {
  return widen(R"(\\.\pipe\)" + control_name(recording_path, true));
}

}  // namespace

struct ControlListener::State {
  Handle pipe;
  bool owes_answer = false;

  void answer() {
    if (std::exchange(owes_answer, false)) write_all(pipe.get(), "!");
  }
};

ControlListener::ControlListener(const std::string& recording_path) : state_(std::make_unique<State>()) {
  OwnerOnly rules;
  state_->pipe =
      Handle(CreateNamedPipeW(pipe_name(recording_path).c_str(), PIPE_ACCESS_DUPLEX | FILE_FLAG_FIRST_PIPE_INSTANCE,
                              PIPE_NOWAIT | PIPE_REJECT_REMOTE_CLIENTS, 1, 16, 16, 0, rules.get()));
  if (!state_->pipe) throw control_in_use(recording_path);
}

ControlListener::~ControlListener() { state_->answer(); }

std::optional<ControlRequest> ControlListener::poll() {
  state_->answer();
  const HANDLE pipe = state_->pipe.get();
  DWORD size = 0;
  if (!PeekNamedPipe(pipe, nullptr, 0, nullptr, &size, nullptr)) {
    if (GetLastError() != ERROR_BROKEN_PIPE) return std::nullopt;
    DisconnectNamedPipe(pipe);  // the last client has left
    ConnectNamedPipe(pipe, nullptr);
  }
  ControlRequest request{};
  state_->owes_answer = size > 0 && ReadFile(pipe, &request, 1, &size, nullptr);
  return state_->owes_answer ? std::optional(request) : std::nullopt;
}

void send_request(const std::string& recording_path, ControlRequest request) {
  const std::wstring name = pipe_name(recording_path);
  Handle pipe;
  for (int attempt = 0; !pipe; ++attempt) {
    // Whoever made the pipe must not be able to act as this user.
    pipe = Handle(CreateFileW(name.c_str(), GENERIC_READ | GENERIC_WRITE, 0, nullptr, OPEN_EXISTING,
                              SECURITY_SQOS_PRESENT | SECURITY_IDENTIFICATION, nullptr));
    if (pipe) break;
    if (GetLastError() == ERROR_ACCESS_DENIED) throw control_denied(recording_path);
    if (GetLastError() != ERROR_PIPE_BUSY || attempt == 500) throw no_recorder(recording_path);
    Sleep(20);
  }
  char answer = static_cast<char>(request);
  DWORD size = 0;
  if (!write_all(pipe.get(), {&answer, 1}) || !ReadFile(pipe.get(), &answer, 1, &size, nullptr))
    throw no_recorder(recording_path);
}

}  // namespace prof::platform
