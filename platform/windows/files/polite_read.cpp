#include "platform/windows/files/polite_read.h"

namespace prof::platform {

PoliteRead::PoliteRead(const std::string& path)
    : completed_(CreateEventW(nullptr, TRUE, FALSE, nullptr)),
      file_(CreateFileW(widen(path).c_str(), GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                        nullptr, OPEN_EXISTING, FILE_FLAG_OVERLAPPED, nullptr)) {
  if (!file_ || !completed_) return;
  request_.hEvent = completed_.get();
  REQUEST_OPLOCK_INPUT_BUFFER wanted{REQUEST_OPLOCK_CURRENT_VERSION, sizeof wanted,
                                     OPLOCK_LEVEL_CACHE_READ | OPLOCK_LEVEL_CACHE_HANDLE,
                                     REQUEST_OPLOCK_INPUT_FLAG_REQUEST};
  // A lock that is granted stays pending until it is broken.
  is_locked_ = !DeviceIoControl(file_.get(), FSCTL_REQUEST_OPLOCK, &wanted, sizeof wanted, &outcome_, sizeof outcome_,
                                nullptr, &request_) &&
               GetLastError() == ERROR_IO_PENDING;
}

// The system writes to the request's buffers until it has completed.
PoliteRead::~PoliteRead() {
  if (!is_locked_) return;
  CancelIoEx(file_.get(), &request_);
  DWORD size = 0;
  GetOverlappedResult(file_.get(), &request_, &size, TRUE);
}

}  // namespace prof::platform
