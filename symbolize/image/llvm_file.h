#pragma once

#include <llvm/Support/Error.h>
#include <llvm/Support/MemoryBuffer.h>

#include <memory>
#include <optional>
#include <string>

#include "core/base/error.h"

// Between LLVM's ways of opening files and failing, and ours.
namespace prof {

// Throws Error, whose cause does not repeat the path, unless the path is a regular file that can be read.
std::unique_ptr<llvm::MemoryBuffer> map_file(const std::string& path);

inline void throw_if_failed(llvm::Error error) {
  if (error) throw Error("it is damaged: " + llvm::toString(std::move(error)));
}

template <class Value>
Value value_or_throw(llvm::Expected<Value> expected) {
  if (!expected) throw_if_failed(expected.takeError());
  return std::forward<Value>(*expected);
}

// For a part whose damage should not cost the rest.
template <class Value>
std::optional<Value> value_or_none(llvm::Expected<Value> expected) {
  return llvm::expectedToStdOptional(std::move(expected));
}

}  // namespace prof
