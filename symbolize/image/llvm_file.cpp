#include "symbolize/image/llvm_file.h"

#include <llvm/Support/FileSystem.h>

namespace prof {

std::unique_ptr<llvm::MemoryBuffer> map_file(const std::string& path) {
  llvm::sys::fs::file_status status;
  if (const std::error_code failure = llvm::sys::fs::status(path, status)) {
    throw Error(failure == std::errc::no_such_file_or_directory ? "no such file" : failure.message());
  }
  if (!llvm::sys::fs::is_regular_file(status)) throw Error("it is not a regular file");
  auto buffer = llvm::MemoryBuffer::getFile(path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (buffer.getError() == std::errc::permission_denied)
    throw Error(buffer.getError().message(), "make it readable, then run `prof symbols --update`");
  if (!buffer) throw Error(buffer.getError().message());
  return std::move(*buffer);
}

}  // namespace prof
