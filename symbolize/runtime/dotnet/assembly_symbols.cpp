#include "symbolize/runtime/dotnet/assembly_symbols.h"

#include <fmt/core.h>
#include <llvm/Object/COFF.h>
#include <zlib.h>

#include <algorithm>

#include "core/base/byte_writer.h"
#include "core/base/text/file_name.h"
#include "symbolize/image/llvm_file.h"
#include "symbolize/image/pe_image.h"
#include "symbolize/image/slices.h"
#include "symbolize/locate/search.h"
#include "symbolize/locate/search_path.h"

namespace prof {
namespace {

constexpr std::uint32_t embedded_pdb_entry = 17;
constexpr std::uint32_t largest_pdb = 1 << 30;
constexpr std::size_t guid_size = 16;

// What an assembly's debug directory says.
struct DebugEntries {
  std::string id;  // as PortablePdb has it
  std::string path;
  std::string embedded;
};

DebugEntries read_debug_entries(const std::string& path, std::optional<std::uint32_t> timestamp) {
  const std::unique_ptr<llvm::MemoryBuffer> file = map_file(path);
  const auto image = value_or_throw(llvm::object::COFFObjectFile::create(*file));
  if (timestamp && image->getTimeDateStamp() != *timestamp) throw Error("it has been replaced since it was loaded");
  DebugEntries found;
  for (const llvm::object::debug_directory& entry : image->debug_directories()) {
    const std::string_view data = from(file->getBuffer(), entry.PointerToRawData).substr(0, entry.SizeOfData);
    if (entry.Type == embedded_pdb_entry) found.embedded = data;
    // A ReadyToRun image has a record for its native code too, ahead of the compiler's own.
    if (entry.Type != llvm::COFF::IMAGE_DEBUG_TYPE_CODEVIEW || !data.starts_with("RSDS")) continue;
    ByteReader record(data.substr(4));
    ByteWriter id;
    id.bytes(record.bytes(guid_size));
    id.fixed<std::uint32_t>(entry.TimeDateStamp);
    record.bytes(4);  // the age
    const std::string_view pdb_path = up_to_nul(record.bytes(record.remaining()));
    if (pdb_path.ends_with(".ni.pdb")) continue;
    found.id = id.data();
    found.path = pdb_path;
  }
  return found;
}

// "MPDB", the size, and then deflated bytes with no header.
std::string unpack(std::string_view embedded) {
  ByteReader in(embedded);
  const bool has_mark = in.bytes(4) == "MPDB";
  const auto size = in.fixed<std::uint32_t>();
  if (!has_mark || size > largest_pdb) throw Error("the PDB inside it is damaged");
  std::string packed(in.bytes(in.remaining()));
  std::string bytes(size, '\0');
  z_stream stream{.next_in = reinterpret_cast<Bytef*>(packed.data()),
                  .avail_in = static_cast<uInt>(packed.size()),
                  .next_out = reinterpret_cast<Bytef*>(bytes.data()),
                  .avail_out = size};
  const bool is_whole = inflateInit2(&stream, -MAX_WBITS) == Z_OK && inflate(&stream, Z_FINISH) == Z_STREAM_END;
  inflateEnd(&stream);
  if (!is_whole) throw Error("the PDB inside it is damaged");
  return bytes;
}

std::vector<std::string> pdb_paths(const std::string& assembly, const DebugEntries& wanted,
                                   const std::vector<std::string>& symbol_paths) {
  const std::string name(file_name_of(wanted.path));
  std::vector<std::string> paths{std::string(folder_of(assembly)) + name};
  // Windows would offer the user's credentials to whichever server the assembly names.
  if (wanted.path != paths.front() && wanted.path != name && !is_network_path(wanted.path))
    paths.push_back(wanted.path);
  SearchPath search;
  for (const std::string& list : symbol_paths) search.add(list);
  for (const std::string& folder : search.folders) {
    paths.push_back(fmt::format("{}/{}", folder, name));
    paths.push_back(fmt::format("{}/{}/{}FFFFFFFF/{}", folder, name, guid_text(wanted.id.substr(0, guid_size)), name));
  }
  return paths;
}

std::string advice_for(const ModuleSymbols& verdict, const std::string& assembly, const DebugEntries& wanted) {
  const std::string_view name = file_name_of(assembly);
  if (name.starts_with("System.") || name.starts_with("Microsoft.") || name == "mscorlib.dll")
    return "it is part of .NET, whose PDBs are not installed; its methods have names but no lines";
  if (wanted.path.empty()) return "for lines, build it with <DebugType>portable</DebugType>, and record again";
  return fmt::format(
      "{}for lines, put the portable {} from this build beside it, or name its folder with --symbol-path, and record "
      "again",
      verdict.status == SymbolStatus::Mismatch ? "its PDB is of another build: " : "", file_name_of(wanted.path));
}

}  // namespace

AssemblySymbols find_assembly_symbols(const std::string& path, std::optional<std::uint32_t> timestamp,
                                      const std::vector<std::string>& symbol_paths) {
  AssemblySymbols found{{.status = SymbolStatus::NamesOnly, .source = "the .NET runtime, while recording"}};
  ModuleSymbols& verdict = found.verdict;
  DebugEntries wanted;
  const auto attempt = [&](const std::string& source, const auto& work) {
    try {
      if (!found.pdb) work();
    } catch (const Error& error) {
      verdict.tried.push_back({source, error.what()});
    }
  };
  const auto accept = [&](const std::string& source, std::string bytes) {
    auto pdb = std::make_unique<PortablePdb>(std::move(bytes));
    if (pdb->id() != wanted.id) {
      verdict.status = SymbolStatus::Mismatch;
      throw Error("it is of another build");
    }
    pdb->check();
    found.pdb = std::move(pdb);
    verdict.status = SymbolStatus::Full;
    verdict.source = source;
  };

  attempt(path, [&] {
    wanted = read_debug_entries(path, timestamp);
    if (!wanted.embedded.empty()) accept(path, unpack(wanted.embedded));
    if (wanted.path.empty()) throw Error("it names no PDB");
  });
  for (const std::string& pdb :
       wanted.path.empty() ? std::vector<std::string>() : pdb_paths(path, wanted, symbol_paths))
    attempt(pdb, [&] { accept(pdb, map_file(pdb)->getBuffer().str()); });
  if (!found.pdb) verdict.advice = advice_for(verdict, path, wanted);
  return found;
}

}  // namespace prof
