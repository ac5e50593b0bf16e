// A plugin that causes known numbers of page faults and context switches.

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>

#include "tests/workloads/burn.h"

namespace faults {

constexpr std::size_t page_size = 4096;

// Each page faults when it is first written.
class FreshPages {
 public:
  explicit FreshPages(std::size_t count)
      : size_(count * page_size),
        start_(mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
    madvise(start_, size_, MADV_NOHUGEPAGE);
  }
  FreshPages(const FreshPages&) = delete;
  ~FreshPages() { munmap(start_, size_); }

  volatile char* start() const { return static_cast<char*>(start_); }

 private:
  std::size_t size_;
  void* start_;
};

SEPARATE void many(volatile char* pages, std::size_t count) {
  for (std::size_t page = 0; page < count; ++page) {
    pages[page * page_size] = 1;  // the fault of many
    BURN(300);
  }
}

SEPARATE void few(volatile char* pages, std::size_t count) {
  for (std::size_t page = 0; page < count; ++page) {
    BURN(300);
    pages[page * page_size] = 2;  // the fault of few
  }
}

}  // namespace faults

// 3,000 and 1,000 faults.
EXPORTED void plugin_round(unsigned /*number*/) {
  faults::many(faults::FreshPages(3000).start(), 3000);
  faults::few(faults::FreshPages(1000).start(), 1000);
  STAY_ON_STACK();
}

// One context switch.
EXPORTED void nap(unsigned /*number*/) {
  usleep(200);
  STAY_ON_STACK();
}
