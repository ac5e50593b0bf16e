#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/record/input_source.h"

// How `prof control` reaches the recorder of a file. Nothing is made in the file system, and only the recorder's own
// user, or an administrator, is heard.
namespace prof::platform {

class ControlListener {
 public:
  // Throws Error if a recorder of that file is listening already.
  explicit ControlListener(const std::string& recording_path);
  ~ControlListener();

  // The next request, without waiting. Its sender is told that it is done at the next call, or on destruction.
  std::optional<ControlRequest> poll();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Waits until the recorder has done it. Throws Error if there is none, or it refuses.
void send_request(const std::string& recording_path, ControlRequest request);

}  // namespace prof::platform
