#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/base/address_range.h"
#include "core/profile/ids.h"
#include "core/record/read_memory.h"
#include "core/record/thread_snapshot.h"

namespace prof {

// A way into one thread's process, which any thread of prof's may use for as long as it likes.
struct ThreadAccess {
  Tid own_id{};  // as the thread itself knows it, which differs in a container
  ReadMemory read;
};

// Reads the frames of the interpreter in one process. They are on the heap, where a copy of the stack lacks them, so
// the thread must not be running. Safe to call from several threads.
class InterpreterReader {
 public:
  struct Binary {
    std::string path;
    AddressRange code;
    std::uint64_t headers = 0;  // the address of the file's first byte

    bool operator==(const Binary&) const = default;
  };

  virtual ~InterpreterReader() = default;

  // All that the process has loaded now, its program first.
  virtual void set_binaries(std::span<const Binary> binaries) = 0;
  virtual InterpreterStack read(const ThreadAccess& thread, const ThreadSnapshot& snapshot) = 0;
};

using MakeInterpreterReader = std::function<std::shared_ptr<InterpreterReader>()>;

// Adds the interpreter's frames to the snapshot of a thread that is still stopped. It is empty when none are wanted.
using SnapshotExtender = std::function<void(ThreadSnapshot&)>;

}  // namespace prof
