#pragma once

#include <memory>
#include <string>

#include "platform/writable_file.h"

namespace prof::platform {

// A file that is written under a temporary name beside its own, so that whatever is at its path stays there until
// it is published. If it never is, it is removed. A device or pipe is written in place. Failures throw Error.
class OutputFile final : public ByteSink {
 public:
  enum class Earlier { Replace, KeepAsOld };

  OutputFile(std::string path, Access access, Earlier earlier);
  ~OutputFile() override;

  void write(std::string_view bytes) override;
  // Gives the file its name. Writing may go on afterwards.
  void publish();

 private:
  std::string path_;
  Earlier earlier_;
  std::string temporary_path_;  // empty for a device, and once published
  std::unique_ptr<ByteSink> file_;
};

}  // namespace prof::platform
