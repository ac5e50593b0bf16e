#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/base/clock.h"
#include "core/profile/ids.h"

// The names, inline frames and lines of one module. IDs here are positions in that module's own tables.
namespace prof {

enum class SourceFileId : std::uint32_t {};
enum class SymbolId : std::uint32_t {};

// The values of both enums are stored in recordings.
enum class ChecksumKind : std::uint8_t { None = 0, Md5 = 1, Sha1 = 2, Sha256 = 3 };

// From best to worst.
enum class SymbolStatus : std::uint8_t {
  Full = 0,         // names and lines
  NamesOnly = 1,    // a symbol table
  Mismatch = 2,     // only another build's debug file was found
  ExportsOnly = 3,  // .dynsym or the export table
  Missing = 4,
};

struct SourceFile {
  std::string path;  // as the compiler saw it
  ChecksumKind checksum_kind = ChecksumKind::None;
  std::string checksum;  // lower-case hex

  bool operator==(const SourceFile&) const = default;
};

// A function. Two of them can share a name, as static functions of different files do.
struct Symbol {
  std::string name;                  // demangled, in full
  std::optional<SourceFileId> file;  // where it is declared
  std::uint32_t line = 0;            // 0 when not known

  // Its code, as module addresses. The size is 0 when no copy of its own was seen, only inlined ones.
  // The start is then 0, or a number that tells it from others of the same name and line.
  // Of a function in several parts, this is the one with the entry.
  std::uint64_t start = 0;
  std::uint64_t size = 0;

  bool is_label = false;                 // the name is made from addresses, such as "foo.dll+0x1000..0x1040"
  std::vector<std::string> folded_with;  // other functions for which the linker kept only this code

  bool operator==(const Symbol&) const = default;
};

// A place in a function: the sampled line, or the line at which the next function in was inlined.
struct Location {
  SymbolId symbol{};
  std::optional<SourceFileId> file;
  std::uint32_t line = 0;

  bool operator==(const Location&) const = default;
};

// What was at an address before a runtime used its memory for other code.
struct EarlierCode {
  Nanoseconds until{};  // from the recording's start
  Location location;

  bool operator==(const EarlierCode&) const = default;
};

// A file in which symbols were sought, and why it gave none.
struct FailedAttempt {
  std::string path;
  std::string reason;

  bool operator==(const FailedAttempt&) const = default;
};

struct ModuleSymbols {
  SymbolStatus status = SymbolStatus::Missing;
  std::string source;  // the file that gave the best names
  std::vector<FailedAttempt> tried;
  std::string advice;                   // how to get better names; empty when there are none to get
  std::int64_t built_unix_seconds = 0;  // the binary's modification time; 0 when not known
  bool lists_every_function = false;    // `symbols` also holds the functions that were not asked about

  Table<SourceFileId, SourceFile> files;
  Table<SymbolId, Symbol> symbols;
  // By Frame::lookup_address(). Innermost first: all but the last are inlined. Code without a name has no entry.
  std::map<std::uint64_t, std::vector<Location>> locations;
  // For those addresses that other code had first, in order of time. See separate_earlier_code.
  std::map<std::uint64_t, std::vector<EarlierCode>> earlier_code;

  bool operator==(const ModuleSymbols&) const = default;
};

}  // namespace prof
