#include "platform/linux/probes/shared_segment.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>

#include "core/base/error.h"

namespace prof::platform {
namespace {

// A mapping is named after its segment's key, and keeps that name when the key is given up.
constexpr key_t code_key_prefix = 0x7072'6f00;  // "pro"
constexpr std::string_view code_name_prefix = "/SYSV70726f";
constexpr int code_keys = 256;

int make_segment(std::size_t size, SharedSegment::Use use) {
  constexpr int flags = IPC_CREAT | IPC_EXCL | SHM_NORESERVE | S_IRWXU;
  if (use == SharedSegment::Use::Data) return shmget(IPC_PRIVATE, size, flags);
  int id = -1;
  for (int suffix = 0; suffix < code_keys; ++suffix) {
    id = shmget(code_key_prefix | suffix, size, flags);
    if (id >= 0 || errno != EEXIST) break;
  }
  return id;
}

}  // namespace

SharedSegment::SharedSegment(std::size_t size, Use use) : id_(make_segment(size, use)) {
  void* data = id_ < 0 ? MAP_FAILED : shmat(id_, nullptr, 0);
  const int reason = errno;
  // Linux lets a removed segment be mapped by its ID for as long as it has a user.
  shmctl(id_, IPC_RMID, nullptr);
  if (data == MAP_FAILED) {
    throw Error(fmt::format("cannot make shared memory: {}", std::strerror(reason)),
                "patching needs System V shared memory; `ipcs -l` shows its limits");
  }
  data_ = static_cast<char*>(data);
  madvise(data_, size, MADV_DONTFORK);  // so that prof's own children are not among its users
}

SharedSegment::~SharedSegment() { shmdt(data_); }

bool SharedSegment::is_code_name(std::string_view path) { return path.starts_with(code_name_prefix); }

void SharedSegment::give_to(uid_t user) const {
  shmid_ds state{};
  if (shmctl(id_, IPC_STAT, &state) != 0 || state.shm_perm.uid == user) return;
  state.shm_perm.uid = user;
  shmctl(id_, IPC_SET, &state);
}

std::size_t SharedSegment::users() const {
  shmid_ds state{};
  return shmctl(id_, IPC_STAT, &state) == 0 && state.shm_nattch > 0 ? state.shm_nattch - 1 : 0;
}

}  // namespace prof::platform
