#pragma once

#include <sys/types.h>

#include <cstddef>
#include <string_view>

namespace prof::platform {

// System V shared memory that prof has mapped. A target maps it with one system call and no descriptor, and the kernel
// frees it when its last user has gone.
class SharedSegment {
 public:
  enum class Use { Data, Code };

  // Throws Error if it cannot be made.
  SharedSegment(std::size_t size, Use use);
  SharedSegment(const SharedSegment&) = delete;
  ~SharedSegment();

  // Whether a mapping with this name, in /proc or in perf's records, is of a segment for code.
  static bool is_code_name(std::string_view path);

  int id() const { return id_; }
  char* data() const { return data_; }
  // Lets that user, and no other, map it. Only root can give it to another.
  void give_to(uid_t user) const;
  // The processes other than prof that have it mapped.
  std::size_t users() const;

 private:
  int id_ = -1;
  char* data_ = nullptr;
};

}  // namespace prof::platform
