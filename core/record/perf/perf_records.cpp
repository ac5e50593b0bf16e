#include "core/record/perf/perf_records.h"

#include "core/base/byte_reader.h"
#include "core/record/perf/perf_abi.h"

namespace prof {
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

struct ForkFields {
  Pid pid;
  Pid parent_pid;
  Tid tid;
  Tid parent_tid;
};

struct LostFields {
  std::uint64_t event_id;
  std::uint64_t count;
};

PerfRecord::Sample parse_sample(ByteReader& in, const CommonFields& common, const LendStack& lend,
                                const EventStream& stream) {
  constexpr std::int64_t longest_period = std::int64_t{1} << 48;  // a hardware counter's width
  const std::int64_t period = stream.fixed_period ? *stream.fixed_period : in.fixed<std::int64_t>();
  if (period < 0 || period > longest_period) throw Error("a sample's period is out of range");
  CapturedStack captured;
  for (auto left = in.fixed<std::uint64_t>(); left > 0; --left) {
    const auto address = in.fixed<std::uint64_t>();
    if (address < perf_abi::first_context_marker) captured.kernel_frames.push_back(address);
  }

  const auto abi = in.fixed<std::uint64_t>();
  if (abi != perf_abi::registers_none) {
    using enum Register;
    Registers& registers = captured.user.emplace().registers;
    for (const Register name : {Rax, Rbx, Rcx, Rdx, Rsi, Rdi, Rbp, Rsp, Rip, R8, R9, R10, R11, R12, R13, R14, R15}) {
      registers[name] = in.fixed<std::uint64_t>();
    }
    if (abi == perf_abi::registers_32_bit) captured.user->narrow_to_32_bit();
  }
  // The stack takes all the room that was asked for, and is followed by how much of that was filled.
  const std::string_view room = in.bytes(in.fixed<std::uint64_t>());
  if (captured.user && !room.empty()) {
    const std::string_view stack = room.substr(0, in.fixed<std::uint64_t>());
    captured.user->stack = lend ? lend(stack) : StackBytes(stack.data(), stack.size());
    captured.user->copy_end = stack.size() == room.size() ? CopyEnd::Limit : CopyEnd::AbsentPage;
  }

  PerfRecord::Sample sample{{common.pid, common.tid, stream.metric, period}};
  if (captured.user || !captured.kernel_frames.empty()) sample.sampled.stack = std::move(captured);
  return sample;
}

PerfRecord::Switch::Kind switch_kind(std::uint16_t misc) {
  using enum PerfRecord::Switch::Kind;
  if ((misc & perf_abi::misc_switch_out) == 0) return In;
  return (misc & perf_abi::misc_switch_out_preempt) != 0 ? OutPreempted : OutBlocked;
}

MemoryRegion parse_region(ByteReader& in) {
  struct Fields {
    std::uint64_t start, size, file_offset, device, inode, generation;
    std::uint32_t protection, flags;
  };
  const auto fields = in.fixed<Fields>();
  return {fields.start,
          fields.start + fields.size,
          fields.file_offset,
          fields.inode,
          (fields.protection & perf_abi::protection_execute) != 0,
          std::string(in.c_string())};
}

}  // namespace

std::optional<PerfRecord> parse_perf_record(std::string_view bytes, const LendStack& lend,
                                            const EventStreams& streams) {
  ByteReader in(bytes);
  const auto header = in.fixed<perf_abi::Header>();
  const std::string_view last = bytes.substr(bytes.size() - std::min(bytes.size(), sizeof(CommonFields)));
  const auto common = (header.type == perf_abi::record_sample ? in : ByteReader(last)).fixed<CommonFields>();
  constexpr Nanoseconds longest_uptime = std::chrono::years(50);
  if (common.time < 0 || common.time > longest_uptime.count()) throw Error("a perf record's time is out of range");
  PerfRecord record{TimePoint(Nanoseconds(common.time)), common.pid, common.tid, common.event_id, common.cpu};
  const auto known = streams.find(common.event_id);
  const EventStream stream = known == streams.end() ? EventStream{running_time} : known->second;

  switch (header.type) {
    case perf_abi::record_sample:
      in.bytes(sizeof common);
      record.what = parse_sample(in, common, lend, stream);
      break;
    case perf_abi::record_mmap2:
    case perf_abi::record_comm:
      // One thread can rename another, so these name their subject themselves.
      record.pid = in.fixed<Pid>();
      record.tid = in.fixed<Tid>();
      if (header.type == perf_abi::record_mmap2) {
        record.what = PerfRecord::Mmap{parse_region(in)};
      } else {
        record.what = PerfRecord::Comm{std::string(in.c_string()), (header.misc & perf_abi::misc_comm_exec) != 0};
      }
      break;
    case perf_abi::record_fork: {
      const auto fork = in.fixed<ForkFields>();
      record.pid = fork.pid;
      record.tid = fork.tid;
      record.what = PerfRecord::Fork{fork.parent_pid, fork.parent_tid};
      break;
    }
    case perf_abi::record_exit:
      record.what = PerfRecord::Exit{};
      break;
    case perf_abi::record_lost:
      record.what = PerfRecord::Lost{in.fixed<LostFields>().count};
      break;
    case perf_abi::record_throttle:
    case perf_abi::record_unthrottle:
      record.what = PerfRecord::Throttled{stream.metric, header.type == perf_abi::record_unthrottle};
      break;
    case perf_abi::record_switch:
    case perf_abi::record_switch_cpu_wide:
      record.what = PerfRecord::Switch{switch_kind(header.misc)};
      break;
    default:
      return std::nullopt;
  }
  return record;
}

}  // namespace prof
