#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MemoryBuffer.h>

#include <algorithm>

#include "core/base/text/file_name.h"
#include "symbolize/debug_info/dwarf_names.h"
#include "symbolize/debug_info/elf_symbols.h"
#include "symbolize/image/slices.h"
#include "symbolize/image/xz.h"
#include "symbolize/locate/advice.h"
#include "symbolize/locate/search.h"

namespace prof {
namespace {

using ElfPointer = std::shared_ptr<const ElfImage>;

bool has_section(const ElfPointer& image, std::string_view name) {
  const ElfImage::Section* section = image ? image->section(name) : nullptr;
  return section && !section->bytes.empty();
}

bool has_dwarf(const ElfPointer& image) {
  return has_section(image, ".debug_info") || has_section(image, ".zdebug_info");
}

std::vector<std::string> build_id_paths(const Search& search, const std::string& id) {
  std::vector<std::string> paths;
  if (id.size() < 3 || !std::ranges::all_of(id, llvm::isHexDigit)) return paths;
  const std::string file = fmt::format(".build-id/{}/{}.debug", id.substr(0, 2), id.substr(2));
  for (const std::string& folder : search.folders()) {
    paths.push_back(fmt::format("{}/{}", folder, file));
    paths.push_back(fmt::format("{}/usr/lib/debug/{}", folder, file));  // an unpacked package
  }
  paths.push_back("/usr/lib/debug/" + file);
  return paths;
}

ElfPointer open_build(const std::string& path, const std::string& build_id) {
  auto image = std::make_shared<const ElfImage>(path);
  const std::string found = image->describe().elf().build_id;
  if (found == build_id) return image;
  throw other_build(fmt::format("its build ID is {}, and the binary's is {}", found.empty() ? "missing" : found,
                                build_id.empty() ? "missing" : build_id));
}

std::vector<std::string> debug_file_paths(const Search& search) {
  const Module& module = search.module();
  std::vector<std::string> paths = build_id_paths(search, module.elf().build_id);
  std::ranges::copy(search.debug_link_paths(), std::back_inserter(paths));
  for (const std::string& folder : search.folders()) {
    for (const char* suffix : {"", ".debug"}) paths.push_back(fmt::format("{}/{}{}", folder, module.name(), suffix));
  }
  if (module.debug_link().file_name.empty() && !module.elf().build_id.empty() && search.is_users_own())
    paths.push_back(module.path + ".debug");
  return search.with_target_root(paths);
}

// An unstripped copy of a binary with no build ID has the same code; a debug file has only its checksum.
void check_without_build_id(const Search& search, const ElfImage& image) {
  if (search.module().elf().build_id.empty() && !is_same_build(image.describe(), search.module()))
    search.check_debug_link(image);
}

// The file with the DWARF that several binaries share: dwz's own form of link, or DWARF 5's.
struct SharedFileLink {
  std::string path;
  std::string id;  // a build ID, or the checksum that both files' .debug_sup hold
  bool is_by_build_id = false;
};

std::optional<SharedFileLink> shared_file_link(const ElfImage& image) {
  if (const ElfImage::Section* link = image.section(".gnu_debugaltlink")) {
    const std::string path(up_to_nul(link->bytes));
    return SharedFileLink{path, llvm::toHex(from(link->bytes, path.size() + 1), /*LowerCase=*/true), true};
  }
  const ElfImage::Section* link = image.section(".debug_sup");
  if (!link) return std::nullopt;
  ByteReader in(link->bytes);
  in.bytes(3);  // a version, and whether this is the shared file itself
  const std::string path(up_to_nul(from(link->bytes, 3)));
  in.bytes(path.size() + 1);
  return SharedFileLink{path, llvm::toHex(in.string(), /*LowerCase=*/true)};
}

ElfPointer open_shared_file(const std::string& path, const SharedFileLink& link) {
  if (link.is_by_build_id) return open_build(path, link.id);
  auto image = std::make_shared<const ElfImage>(path);
  if (shared_file_link(*image).value_or(SharedFileLink{}).id != link.id) throw other_build("its checksum differs");
  return image;
}

class ElfSearch {
 public:
  ElfSearch(const SymbolRequest& request, Fetcher* fetcher, ModuleNames& names)
      : search_(request, fetcher, names), names_(names), binary_(search_.find_binary<ElfImage>()) {}

  void run() {
    if (has_dwarf(binary_)) {
      debug_ = binary_;
    } else if (!search_.module().identity().empty()) {
      if (binary_) names_.tried.push_back({names_.source, "it has no debug information"});
      find_debug_file();
    }
    const auto symbols = read_symbols();
    if (std::unique_ptr<NameSource> dwarf = has_dwarf(debug_) && reads_dwarf() ? open_dwarf_names(symbols) : nullptr) {
      names_.sources.push_back(std::move(dwarf));
      names_.status = SymbolStatus::Full;
    }
    names_.sources.push_back(symbols);
    if (names_.status > SymbolStatus::Mismatch && !search_.debug_mismatch().empty())
      names_.status = SymbolStatus::Mismatch;
    if (names_.status == SymbolStatus::Missing) names_.source.clear();
    names_.advice = elf_advice(search_, names_, binary_.get());
  }

 private:
  bool reads_dwarf() const { return search_.request().depth == ReadingDepth::DebugInformation; }

  void find_debug_file() {
    const std::string& id = search_.module().elf().build_id;
    const Search::Accept accept = [&](const std::string& path) {
      ElfPointer image = open_build(path, id);
      check_without_build_id(search_, *image);
      if (reads_dwarf()) image->object();
      if (has_section(image, ".symtab") && !symbol_file_) symbol_file_ = image;
      if (!has_dwarf(image)) {
        const bool is_linked = file_name_of(path) == search_.module().debug_link().file_name && search_.is_users_own();
        throw Error(
            "it has no debug information",
            is_linked ? "make it with objcopy --only-keep-debug from a build with -g, before that is stripped" : "",
            ErrorKind::Unsuitable);
      }
      debug_ = std::move(image);
    };
    std::optional<std::string> path = search_.try_paths(debug_file_paths(search_), accept);
    for (std::size_t index = 0; !path && index < search_.files_in_folders().size(); ++index)
      path = search_.try_paths({search_.files_in_folders()[index].path}, accept);
    if (!path) path = search_.try_debuginfod(id, accept);
    if (path) names_.source = *path;
  }

  // Fedora's stripped binaries keep the symbols that .dynsym lacks in a small compressed ELF file.
  std::vector<SymbolTable::Entry> mini_debug_symbols() {
    try {
      const std::string bytes = decompress_xz(binary_->section(".gnu_debugdata")->bytes);
      return elf_symbols(ElfImage(llvm::MemoryBuffer::getMemBufferCopy(bytes)), ElfTable::Static);
    } catch (const Error& error) {
      search_.note_failure(search_.module().path + " (.gnu_debugdata)", error);
      return {};
    }
  }

  std::shared_ptr<SymbolTable> read_symbols() {
    const ElfPointer& file = has_section(debug_, ".symtab") ? debug_ : symbol_file_ ? symbol_file_ : binary_;
    std::vector<SymbolTable::Entry> entries;
    const auto add = [&](std::vector<SymbolTable::Entry> more, SymbolStatus status) {
      if (!more.empty()) names_.status = std::min(names_.status, status);
      std::ranges::move(more, std::back_inserter(entries));
    };
    if (file) add(elf_symbols(*file, ElfTable::Static, binary_.get()), SymbolStatus::NamesOnly);
    if (binary_ && entries.empty()) {
      if (has_section(binary_, ".gnu_debugdata")) add(mini_debug_symbols(), SymbolStatus::NamesOnly);
      add(elf_symbols(*binary_, ElfTable::Dynamic), SymbolStatus::ExportsOnly);
    }
    if (binary_) add(plt_symbols(*binary_), SymbolStatus::Missing);
    return std::make_shared<SymbolTable>(std::move(entries));
  }

  ElfPointer find_shared_file() {
    const std::optional<SharedFileLink> link = shared_file_link(*debug_);
    if (!link) return nullptr;
    const std::string& recorded = link->path;
    const std::string& id = link->id;
    std::vector<std::string> paths{recorded.starts_with('/') ? recorded
                                                             : std::string(folder_of(names_.source)) + recorded};
    for (const std::string& folder : search_.folders()) {
      paths.push_back(fmt::format("{}/{}", folder, recorded));
      paths.push_back(fmt::format("{}/{}", folder, file_name_of(recorded)));
    }
    std::ranges::copy(build_id_paths(search_, id), std::back_inserter(paths));
    ElfPointer shared;
    const Search::Accept accept = [&](const std::string& path) { shared = open_shared_file(path, *link); };
    if (!search_.try_paths(search_.with_target_root(paths), accept) && !search_.try_debuginfod(id, accept)) {
      names_.advice = fmt::format(
          "inlined functions lack names without dwz's shared file, {}: name its folder with --symbol-path", recorded);
    }
    return shared;
  }

  std::unique_ptr<NameSource> open_dwarf_names(const std::shared_ptr<SymbolTable>& symbols) {
    const auto split_paths = [module = search_.module(), folders = search_.folders(), source = names_.source,
                              root = search_.request().held.root](const std::string& recorded) {
      std::vector<std::string> paths{module.path + ".dwp", source + ".dwp", recorded,
                                     std::string(folder_of(module.path)).append(file_name_of(recorded))};
      std::erase_if(paths, is_network_path);
      paths.erase(std::unique(paths.begin(), paths.end()), paths.end());
      if (!root.empty()) paths.insert(paths.end(), {root + module.path + ".dwp", root + recorded});
      for (const std::string& folder : folders) {
        paths.push_back(fmt::format("{}/{}.dwp", folder, module.name()));
        paths.push_back(fmt::format("{}/{}", folder, file_name_of(recorded)));
      }
      return paths;
    };
    const auto on_failure = [late = names_.late_failures](const FailedAttempt& attempt) { late->push_back(attempt); };
    try {
      std::unique_ptr<NameSource> dwarf = read_dwarf({debug_, find_shared_file(), split_paths, on_failure}, symbols);
      if (!dwarf) throw unusable_dwarf();
      return dwarf;
    } catch (const Error& error) {
      search_.note_failure(names_.source, error);
      return nullptr;
    }
  }

  Search search_;
  ModuleNames& names_;
  ElfPointer binary_;
  ElfPointer debug_;        // has DWARF
  ElfPointer symbol_file_;  // a separate file with .symtab
};

}  // namespace

ModuleNames find_elf_names(const SymbolRequest& request, Fetcher* fetcher) {
  ModuleNames names;
  ElfSearch(request, fetcher, names).run();
  return names;
}

std::string find_debug_frame_file(const SymbolRequest& request) {
  ModuleNames names;
  Search search(request, nullptr, names);
  std::string found;
  search.try_paths(debug_file_paths(search), [&](const std::string& path) {
    const ElfPointer image = open_build(path, request.module.elf().build_id);
    if (!has_section(image, ".debug_frame") && !has_section(image, ".zdebug_frame"))
      throw Error("it has no .debug_frame", "", ErrorKind::Unsuitable);
    check_without_build_id(search, *image);
    found = path;
  });
  return found;
}

}  // namespace prof
