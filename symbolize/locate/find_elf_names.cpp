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
    if (std::unique_ptr<NameSource> dwarf = has_dwarf(debug_) ? open_dwarf_names(symbols) : nullptr) {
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
  std::vector<std::string> build_id_paths(const std::string& id) const {
    std::vector<std::string> paths;
    if (id.size() < 3 || !std::ranges::all_of(id, llvm::isHexDigit)) return paths;
    const std::string file = fmt::format(".build-id/{}/{}.debug", id.substr(0, 2), id.substr(2));
    for (const std::string& folder : search_.folders()) {
      paths.push_back(fmt::format("{}/{}", folder, file));
      paths.push_back(fmt::format("{}/usr/lib/debug/{}", folder, file));  // an unpacked package
    }
    paths.push_back("/usr/lib/debug/" + file);
    return paths;
  }

  static ElfPointer open_build(const std::string& path, const std::string& build_id) {
    auto image = std::make_shared<const ElfImage>(path);
    const std::string found = image->describe().elf().build_id;
    if (found == build_id) return image;
    throw other_build(fmt::format("its build ID is {}, and the binary's is {}", found.empty() ? "missing" : found,
                                  build_id.empty() ? "missing" : build_id));
  }

  void find_debug_file() {
    const Module& module = search_.module();
    const std::string& id = module.elf().build_id;
    const Search::Accept accept = [&](const std::string& path) {
      ElfPointer image = open_build(path, id);
      // An unstripped copy of a binary with no build ID has the same code; a debug file has only its checksum.
      if (id.empty() && !is_same_build(image->describe(), module)) search_.check_debug_link(*image);
      image->object();
      if (has_section(image, ".symtab") && !symbol_file_) symbol_file_ = image;
      if (!has_dwarf(image)) throw Error("it has no debug information");
      debug_ = std::move(image);
    };
    std::vector<std::string> paths = build_id_paths(id);
    std::ranges::copy(search_.debug_link_paths(), std::back_inserter(paths));
    for (const std::string& folder : search_.folders()) {
      for (const char* suffix : {"", ".debug"}) paths.push_back(fmt::format("{}/{}{}", folder, module.name(), suffix));
    }
    if (module.debug_link().file_name.empty() && !id.empty() && !is_system_path(module.path))
      paths.push_back(module.path + ".debug");
    std::optional<std::string> path = search_.try_paths(search_.with_target_root(paths), accept);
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
    if (file) add(elf_symbols(*file, ElfTable::Static), SymbolStatus::NamesOnly);
    if (binary_ && entries.empty()) {
      if (has_section(binary_, ".gnu_debugdata")) add(mini_debug_symbols(), SymbolStatus::NamesOnly);
      add(elf_symbols(*binary_, ElfTable::Dynamic), SymbolStatus::ExportsOnly);
    }
    if (binary_) add(plt_symbols(*binary_), SymbolStatus::Missing);
    return std::make_shared<SymbolTable>(std::move(entries));
  }

  ElfPointer find_shared_file() {
    const ElfImage::Section* link = debug_->section(".gnu_debugaltlink");
    if (!link) return nullptr;
    const std::string recorded(up_to_nul(link->bytes));
    const std::string id = llvm::toHex(from(link->bytes, recorded.size() + 1), /*LowerCase=*/true);
    std::vector<std::string> paths{recorded.starts_with('/') ? recorded
                                                             : std::string(folder_of(names_.source)) + recorded};
    for (const std::string& folder : search_.folders()) {
      paths.push_back(fmt::format("{}/{}", folder, recorded));
      paths.push_back(fmt::format("{}/{}", folder, file_name_of(recorded)));
    }
    std::ranges::copy(build_id_paths(id), std::back_inserter(paths));
    ElfPointer shared;
    const Search::Accept accept = [&](const std::string& path) { shared = open_build(path, id); };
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
      if (!dwarf) throw Error("its debug information is damaged, or describes no code");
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

}  // namespace prof
