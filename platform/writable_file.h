#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/store/byte_sink.h"
#include "platform/terminal.h"

// Unbuffered files that launched commands do not inherit. These functions, and writing, throw std::system_error.
namespace prof::platform {

enum class Access { OwnerOnly, Usual };

class WritableFile : public ByteSink {
 public:
  // All that was written, if the file has lost its last name since.
  virtual std::optional<std::string> contents_if_deleted() = 0;
};

// Fails if the path exists. The file can be renamed and read while it is open. Under sudo, it belongs to the user
// who typed that.
std::unique_ptr<WritableFile> create_file(const std::string& path, Access access);

// Whether a process still has the file open from create_file. On Windows, any other writer counts too.
bool is_being_written(const std::string& path);

// Replaces whatever file is at `to`, in one step.
void move_file(const std::string& from, const std::string& to);

// Opens the path if it names a device or a pipe, which must be written in place; null for anything else.
std::unique_ptr<WritableFile> open_device(const std::string& path);

// Whether what is written to the stream would end up among what is written to the path by open_device.
bool shares_stream(const std::string& path, Stream stream);
// If standard output is such a stream, this sends it to standard error, for prof and any command that it launches from
// now on, and returns true.
bool divert_output_from(const std::string& path);

}  // namespace prof::platform
