#include "symbolize/locate/open_binary.h"

#include <fmt/core.h>
#include <llvm/Support/xxhash.h>

#include "core/base/text/file_name.h"
#include "symbolize/image/elf_image.h"
#include "symbolize/image/llvm_file.h"
#include "symbolize/image/pe_image.h"
#include "symbolize/locate/search.h"

namespace prof {

namespace {

bool is_pdb(llvm::StringRef bytes) { return bytes.starts_with("Microsoft C/C++ ") || bytes.starts_with("BSJB"); }

}  // namespace

bool looks_like_binary(const std::string& path) {
  try {
    const std::unique_ptr<llvm::MemoryBuffer> file = map_file(path);
    return file->getBuffer().starts_with("\177ELF") || file->getBuffer().starts_with("MZ") || is_pdb(file->getBuffer());
  } catch (const Error&) {
    return false;
  }
}

bool is_elf_library(const std::string& path) {
  try {
    return !ElfImage(path).is_program() && !file_name_of(path).starts_with("ld");
  } catch (const Error&) {
    return false;
  }
}

Module describe_binary(const std::string& path) {
  try {
    if (is_pdb(map_file(path)->getBuffer())) return {PeOrigin{.pdb = {.path = path}}, path};
    Module module =
        map_file(path)->getBuffer().starts_with("MZ") ? PeImage(path).describe() : ElfImage(path).describe();
    module.path = path;
    return module;
  } catch (const Error& error) {
    // An assembly still gets a verdict. prof cannot find its code, so the hash is of the whole file.
    if (error.kind() == ErrorKind::ManagedCode)
      return {PeOrigin{.code_hash = fmt::format("{:016x}", llvm::xxh3_64bits(map_file(path)->getBuffer()))}, path};
    throw Error(fmt::format("cannot read '{}': {}", path, error.what()),
                error.kind() == ErrorKind::Unsuitable ? "" : "name a whole program or library, or a recording");
  }
}

std::shared_ptr<const Image> find_binary(const SymbolRequest& request) {
  const Module& module = request.module;
  ModuleNames names;
  Search search(request, nullptr, names);
  if (module.kind() == ModuleKind::Elf) search.find_binary<ElfImage>();
  if (module.kind() == ModuleKind::Pe) search.find_binary<PeImage>();
  if (names.binary) return names.binary;
  if (names.tried.empty())
    throw Error(fmt::format("{} has no binary to read", module.name()), "choose a function of a program or library");
  throw Error(fmt::format("cannot read the recorded build of {}: {}: {}", module.name(), names.tried.front().path,
                          names.tried.front().reason),
              "name a folder that has that build with --symbol-path");
}

}  // namespace prof
