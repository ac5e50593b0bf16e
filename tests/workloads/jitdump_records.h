#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>

// The parts of a jitdump, for the tests and the workload that write one.
namespace jitdump {

template <class... Values>
std::string bytes_of(Values... values) {
  return (std::string(reinterpret_cast<const char*>(&values), sizeof values) + ...);
}

inline std::string header(std::uint32_t padding = 0, std::uint64_t flags = 0) {
  constexpr std::uint32_t x86_64 = 62;
  return "DTiJ" + bytes_of(1, 40, x86_64, padding, 0, std::uint64_t{0}, flags);
}

inline std::string record(std::uint32_t kind, std::uint64_t time, const std::string& body) {
  return bytes_of(kind, static_cast<std::uint32_t>(16 + body.size()), time) + body;
}

inline std::string load(std::uint64_t time, std::uint64_t address, const std::string& code, const std::string& name,
                        std::uint64_t id = 0) {
  return record(0, time, bytes_of(0, 0, address, address, std::uint64_t{code.size()}, id) + name + '\0' + code);
}

inline std::string move(std::uint64_t time, std::uint64_t id, std::uint64_t address, std::uint64_t size) {
  return record(1, time, bytes_of(0, 0, address, std::uint64_t{0}, address, size, id));
}

struct Line {
  std::uint64_t offset;
  std::uint32_t line;
  std::string file;
};
inline std::string lines(std::uint64_t address, std::initializer_list<Line> lines) {
  std::string body = bytes_of(address, std::uint64_t{lines.size()});
  for (const Line& line : lines) body += bytes_of(address + line.offset, line.line, 0) + line.file + '\0';
  return record(2, 0, body);
}

// For one function of that size, from its DWARF call frame instructions.
inline std::string unwinding(std::int32_t code_size, std::string instructions) {
  // Version 1, "zR", factors of 1 and -8, column 16, and relative 32-bit addresses. At the entry, the CFA is rsp + 8
  // and the return address is below it.
  const std::string cie = bytes_of(20, 0) + std::string("\x01zR\0\x01\x78\x10\x01\x1b\x0c\x07\x08\x90\x01\0\0", 16);
  instructions.resize(15);
  constexpr std::int32_t start_field = 32;
  const std::string fde = bytes_of(28, 28, -start_field - (code_size + 7) / 8 * 8, code_size) + '\0' + instructions;
  const std::string data = cie + fde + bytes_of(0);
  return record(4, 0, bytes_of(std::uint64_t{data.size()}, std::uint64_t{0}, std::uint64_t{0}) + data);
}

}  // namespace jitdump
