#pragma once

#include <filesystem>
#include <fstream>
#include <thread>

#include "tests/support/addresses.h"
#include "tests/support/workbench.h"

// For the tests that count the calls of tests/workloads/counted.cpp.
namespace prof::test {

inline std::string counted(const Workbench& bench, const char* dll = "counted_mingw.dll") {
  return bench.is_wine() ? "Z:" + bench.own_workload(std::string("pe/") + dll) : bench.own_workload("libcounted.so");
}

// The options for each kind of probe that the system has, one in each run of the test.
inline Arguments each_kind_of_probe(const Workbench& bench) {
  const std::size_t kinds = bench.is_wine() ? 1 : 2;
  const std::string kind = GENERATE_COPY(take(kinds, values<std::string>({"patch", "uprobe"})));
  if (kind == "uprobe") need_root("to place uprobes");
  return {"--probes", kind};
}

// -1 if it has no count.
inline std::int64_t calls_to(const Report& report, const std::string& function) {
  for (const Json& row : report.json.at("rows")) {
    if (row.at("function") == function && row.at("calls").is_number()) return row.at("calls");
  }
  return -1;
}

inline void check_rounds(const Report& report, int round_count) {
  for (const auto& [function, each] : {std::pair("plugin_round", 1),
                                       {"fibonacci", 15},
                                       {"steady", 1},
                                       {"starts_with_call", 1},
                                       {"tail_caller", 1},
                                       {"leaf", 2},
                                       {"never", 0}}) {
    CAPTURE(function);
    CHECK(calls_to(report, function) == each * round_count);
  }
}

// The counted plugin's code as a host has it in memory. A uprobe and a patch both change it, so this shows whether
// probes are in place without asking prof. It assumes that none are when it is made.
class PluginCode {
 public:
  PluginCode(const Workbench& bench, const Program& host) : folder_("/proc/" + std::to_string(host.pid())) {
    const std::string file = bench.own_workload(bench.is_wine() ? "pe/counted_mingw.dll" : "libcounted.so");
    const std::string maps = read_text(folder_ + "/maps");
    const std::size_t first_mention = maps.find(std::filesystem::path(file).filename());
    REQUIRE(first_mention != std::string::npos);
    const std::uint64_t base = std::stoull(maps.substr(maps.rfind('\n', first_mention) + 1), nullptr, 16);
    const AddressRange text = text_section(file);
    range_ = AddressRange::sized(base + text.start, text.size());
    original_ = read();
    entry_offset_ = exported_address(file, "steady") - text.start;
  }

  bool has_probes() const { return read() != original_; }

  // Islands go in before any entry's jump, so it watches an entry.
  void await_probes() const {
    constexpr std::size_t entry_size = 8;
    const auto is_probed = [&] {
      return read().substr(entry_offset_, entry_size) != original_.substr(entry_offset_, entry_size);
    };
    await(is_probed, std::chrono::milliseconds(10));
  }

  // It returns as the first bytes change, while the rest may still be being written.
  void await_change() const {
    await([&] { return has_probes(); }, std::chrono::milliseconds(1));
  }

 private:
  template <class Condition>
  static void await(const Condition& is_met, std::chrono::milliseconds step) {
    for (const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1); !is_met();) {
      if (std::chrono::steady_clock::now() > deadline) FAIL("no probe was placed");
      std::this_thread::sleep_for(step);
    }
  }

  std::string read() const {
    std::ifstream memory(folder_ + "/mem", std::ios::binary);
    std::string bytes(range_.size(), '\0');
    memory.seekg(static_cast<std::streamoff>(range_.start)).read(bytes.data(), std::ssize(bytes));
    if (!memory) FAIL("the host's memory cannot be read, so it has probably ended");
    return bytes;
  }

  std::string folder_;
  AddressRange range_;
  std::string original_;
  std::size_t entry_offset_ = 0;
};

}  // namespace prof::test
