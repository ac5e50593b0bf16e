#pragma once

#include <memory>
#include <string>

#include "platform/writable_file.h"

namespace prof::platform {

// Throws Error if another process is still writing it.
void refuse_live_file(const std::string& path);

// A file that is written under a temporary name beside its own, so that whatever is at its path stays there until
// it is published. If it never is, it is removed. A device or pipe is written in place. Failures throw Error.
class OutputFile final : public ByteSink {
 public:
  enum class Earlier { Replace, KeepAsOld };

  OutputFile(std::string path, Access access, Earlier earlier);
  ~OutputFile() override;

  void write(std::string_view bytes) override;
  // For a recording, which any other output would damage. Throws Error if it goes to standard error. If it goes to
  // standard output, that is sent to standard error from now on, and the result is true.
  bool keep_streams_out();
  // Before it is published: lets those read and write it who can that other file. A device is left alone.
  void take_permissions_of(const std::string& other);
  // Gives the file its name. Writing may go on afterwards.
  void publish();

  // Nothing can be written after this. Until then, no other OutputFile replaces it.
  void close() { file_.reset(); }

  // If it is deleted after that, the next write makes it again: at its path, or failing that in the temporary folder.
  bool was_restored() const { return was_restored_; }
  bool is_device() const { return temporary_path_.empty() && !is_published_; }
  const std::string& path() const { return path_; }

 private:
  void refuse_live_files() const;
  void restore(const std::string& contents);

  std::string path_;
  Access access_;
  bool is_published_ = false;
  bool was_restored_ = false;
  Earlier earlier_;
  std::string temporary_path_;  // empty for a device, and once published
  std::unique_ptr<WritableFile> file_;
};

}  // namespace prof::platform
