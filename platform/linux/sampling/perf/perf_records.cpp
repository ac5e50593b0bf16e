#include "platform/linux/sampling/perf/perf_records.h"

#include <sys/mman.h>

#include <array>

#include "core/base/byte_reader.h"

namespace prof::platform {
namespace {

// They open a sample, and close every other record.
struct CommonFields {
  Pid pid;
  Tid tid;
  std::int64_t time;
  std::uint64_t event_id;
  std::uint32_t cpu;
  std::uint32_t reserved;
};

PerfRecord::Sample parse_sample(ByteReader& in, const CommonFields& common) {
  PerfRecord::Sample sample{{common.pid, common.tid, Nanoseconds(in.fixed<std::int64_t>())}};
  for (auto left = in.fixed<std::uint64_t>(); left > 0; --left) {
    const auto address = in.fixed<std::uint64_t>();
    if (address < PERF_CONTEXT_MAX) sample.thread.kernel_frames.push_back(address);
  }

  ThreadSnapshot& snapshot = sample.thread.snapshot;
  if (const auto abi = in.fixed<std::uint64_t>(); abi != PERF_SAMPLE_REGS_ABI_NONE) {
    using enum Register;
    sample.is_32_bit = abi == PERF_SAMPLE_REGS_ABI_32;
    for (const Register name : {Rax, Rbx, Rcx, Rdx, Rsi, Rdi, Rbp, Rsp, Rip, R8, R9, R10, R11, R12, R13, R14, R15}) {
      snapshot.registers[name] = in.fixed<std::uint64_t>();
    }
  }
  const std::string_view room = in.bytes(in.fixed<std::uint64_t>());
  if (!room.empty() && !sample.is_32_bit) snapshot.stack = room.substr(0, in.fixed<std::uint64_t>());
  return sample;
}

MemoryRegion parse_region(ByteReader& in) {
  struct Fields {
    std::uint64_t start, size, file_offset, device, inode, generation;
    std::uint32_t protection, flags;
  };
  const auto fields = in.fixed<Fields>();
  return {fields.start, fields.start + fields.size,           fields.file_offset,
          fields.inode, (fields.protection & PROT_EXEC) != 0, std::string(in.c_string())};
}

}  // namespace

std::optional<PerfRecord> parse_perf_record(std::string_view bytes) {
  ByteReader in(bytes);
  const auto header = in.fixed<perf_event_header>();
  const std::string_view last = bytes.substr(bytes.size() - std::min(bytes.size(), sizeof(CommonFields)));
  const auto common = (header.type == PERF_RECORD_SAMPLE ? in : ByteReader(last)).fixed<CommonFields>();
  PerfRecord record{Clock::time_point(Nanoseconds(common.time)), common.pid, common.tid, common.event_id, common.cpu};

  switch (header.type) {
    case PERF_RECORD_SAMPLE:
      in.bytes(sizeof common);
      record.what = parse_sample(in, common);
      break;
    case PERF_RECORD_MMAP2:
    case PERF_RECORD_COMM:
      // One thread can rename another, so these name their subject themselves.
      record.pid = in.fixed<Pid>();
      record.tid = in.fixed<Tid>();
      if (header.type == PERF_RECORD_MMAP2) {
        record.what = PerfRecord::Mmap{parse_region(in)};
      } else {
        record.what = PerfRecord::Comm{std::string(in.c_string()), (header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0};
      }
      break;
    case PERF_RECORD_FORK: {
      const auto ids = in.fixed<std::array<std::uint32_t, 4>>();
      record.pid = Pid{ids[0]};
      record.tid = Tid{ids[2]};
      record.what = PerfRecord::Fork{Pid{ids[1]}, Tid{ids[3]}};
      break;
    }
    case PERF_RECORD_EXIT:
      record.what = PerfRecord::Exit{};
      break;
    case PERF_RECORD_LOST:
      record.what = PerfRecord::Lost{in.fixed<std::array<std::uint64_t, 2>>()[1]};
      break;
    case PERF_RECORD_THROTTLE:
      record.what = PerfRecord::Throttled{};
      break;
    default:
      return std::nullopt;
  }
  return record;
}

}  // namespace prof::platform
