#pragma once

#include <stdexcept>

#include "symbolize/code/probe_planner.h"
#include "tests/support/machine_code.h"

namespace prof::test {

inline constexpr std::uint64_t code_start = 0x1000;
inline constexpr std::size_t code_offset = 0x400;  // in the file
inline constexpr std::size_t function_room = 0x40;

struct Function {
  std::string name;
  std::string listing;
};

// Its functions are at 0x1000, 0x1040 and so on, with int3 between them.
class Library final : public Image {
 public:
  Library(std::initializer_list<Function> functions) : file_(code_offset, '\0') {
    for (const Function& function : functions) {
      std::string bytes = from_hex(function.listing);
      symbols.symbols.add(
          {.name = function.name, .start = code_start + file_.size() - code_offset, .size = bytes.size()});
      bytes.resize((bytes.size() / function_room + 1) * function_room, '\xcc');
      file_ += bytes;
    }
  }

  ProbePlan plan(const ProbeChoice& choice) const { return plan_probes(module, *this, symbols, choice); }

  Module describe() const override { return module; }
  std::string_view bytes_at(std::uint64_t address) const override {
    if (!AddressRange::sized(code_start, file_.size() - code_offset).contains(address)) return {};
    return file_bytes().substr(address - code_start + code_offset);
  }
  std::string_view file_bytes() const override { return file_; }
  std::vector<std::string_view> data_sections() const override { return {data}; }
  const llvm::object::ObjectFile& object() const override { throw std::logic_error("it is in no format"); }
  std::uint64_t dwarf_base() const override { return base; }

  Module module{ElfOrigin{}, "/opt/libdsp.so"};
  ModuleSymbols symbols;
  std::string data;
  std::uint64_t base = 0;

 private:
  std::string file_;
};

}  // namespace prof::test
