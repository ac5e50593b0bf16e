#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/profile/module.h"
#include "symbolize/unwind/pe32/listed_frame.h"

namespace prof {

// How a PDB describes the frames of 32-bit code: by FrameData records, or by the older FPO_DATA that assemblers write.
// They cover neither epilogs, nor the arguments that are pushed for a call, nor all of every prolog.
class FrameData {
 public:
  FrameData() = default;
  // It copies what it needs. Throws Error unless the bytes are that PDB, and whole.
  FrameData(std::string_view pdb, const PdbReference& wanted);

  std::optional<ListedFrame> at(std::uint64_t address) const;

 private:
  // A function has one for its start, and may have one from each step of its prolog on.
  struct Record {
    std::uint32_t start;
    std::uint32_t size;
    std::uint32_t locals;
    std::uint32_t parameters;
    std::uint32_t deepest_stack;
    std::uint32_t program;  // its offset among the PDB's strings
    std::uint16_t prolog_size;
    std::uint16_t saved_registers;
    std::uint32_t flags;
  };
  // Sizes are in words.
  struct OldRecord {
    std::uint32_t start;
    std::uint32_t size;
    std::uint32_t locals;
    std::uint16_t parameters;
    std::uint8_t prolog_size;
    std::uint8_t flags;
  };

  std::optional<ListedFrame> by_record(std::uint64_t address) const;
  std::optional<ListedFrame> by_old_record(std::uint64_t address) const;

  std::vector<Record> records_;  // both by start
  std::vector<OldRecord> old_records_;
  std::string programs_;
};

}  // namespace prof
