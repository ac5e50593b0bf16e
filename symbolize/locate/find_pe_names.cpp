#include <fmt/core.h>
#include <llvm/Support/FileSystem.h>

#include <algorithm>

#include "core/base/text/file_name.h"
#include "core/base/text/letters.h"
#include "symbolize/debug_info/dwarf_names.h"
#include "symbolize/debug_info/pdb_names.h"
#include "symbolize/debug_info/pe_symbols.h"
#include "symbolize/locate/advice.h"
#include "symbolize/locate/search.h"

namespace prof {
namespace {

using PePointer = std::shared_ptr<const PeImage>;

bool has_dwarf(const PePointer& image) {
  const auto is_info = [](const PeImage::Section& section) {
    return section.name == ".debug_info" || section.name == ".zdebug_info";
  };
  return image && std::ranges::any_of(image->sections(), is_info);
}

// See describe_binary.
bool is_lone_pdb(const Module& module) { return module.identity().empty() && module.path == module.pe().pdb.path; }

std::string store_key(const PdbReference& pdb) { return fmt::format("{}{:X}", pdb.guid, pdb.age); }

std::vector<std::string> pdb_paths(const Search& search, const std::string& binary_path) {
  const Module& module = search.module();
  std::vector<std::string> paths = debug_paths_of_build(module);
  if (is_lone_pdb(module)) return paths;
  const std::string name(file_name_of(module.pe().pdb.path));
  if (!binary_path.empty()) paths.push_back(std::string(folder_of(binary_path)) + name);
  for (const std::string& folder : search.request().program_folders) paths.push_back(folder + name);
  for (const std::string& folder : search.folders()) {
    // In a store, the name is a folder. One with index2.txt sorts those by their first two letters.
    const bool has_tiers = llvm::sys::fs::exists(folder + "/index2.txt");
    const std::string tier = has_tiers ? name.substr(0, 2) + '/' : "";
    paths.push_back(fmt::format("{}/{}{}/{}/{}", folder, tier, name, store_key(module.pe().pdb), name));
    if (const std::string plain = fmt::format("{}/{}", folder, name); !llvm::sys::fs::is_directory(plain))
      paths.push_back(plain);
  }
  return paths;
}

class PeSearch {
 public:
  PeSearch(const SymbolRequest& request, Fetcher* fetcher, ModuleNames& names)
      : search_(request, fetcher, names),
        names_(names),
        binary_(is_lone_pdb(request.module) ? nullptr : search_.find_binary<PeImage>()),
        binary_path_(names.source) {}

  void run() {
    const Module& module = search_.module();
    // GNU ld's --build-id writes the same record as for a PDB, with no name.
    if (!module.pe().pdb.path.empty() && depth() != ReadingDepth::Exports) find_pdb();
    if (names_.status != SymbolStatus::Full && !module.identity().empty() && depth() != ReadingDepth::Exports)
      read_gnu_names();
    if (binary_) {
      guarded(binary_path_, [&] {
        add(exports_ = bounded_by_code(export_symbols(*binary_), *binary_), SymbolStatus::ExportsOnly, binary_path_);
      });
      if (names_.status == SymbolStatus::Full && !has_lines_of_its_own()) names_.status = SymbolStatus::NamesOnly;
      names_.sources.push_back(std::make_shared<SymbolTable>(gap_labels(named_, *binary_, module.name())));
    }
    if (names_.status > SymbolStatus::Mismatch && !search_.debug_mismatch().empty())
      names_.status = SymbolStatus::Mismatch;
    if (names_.status == SymbolStatus::Missing) names_.source.clear();
    names_.advice = pe_advice(search_, names_, binary_.get());
  }

 private:
  ReadingDepth depth() const { return search_.request().depth; }

  template <class Step>
  void guarded(const std::string& path, const Step& step) {
    try {
      step();
    } catch (const Error& error) {
      search_.note_failure(path, error);
    }
  }

  // Both toolchains' C runtimes bring their own lines into a binary that was compiled without any.
  bool has_lines_of_its_own() const {
    constexpr std::size_t most_tried = 50;
    std::vector<std::uint64_t> entries;
    for (const SymbolTable::Entry& entry : exports_) entries.push_back(entry.start);
    for (const SymbolTable::Entry& entry : named_) {
      if (entry.name == "main" || entry.name == "WinMain") entries.insert(entries.begin(), entry.start);
    }
    entries.resize(std::min(entries.size(), most_tried));
    return entries.empty() || std::ranges::any_of(entries, [&](std::uint64_t address) {
             const std::vector<FoundLocation> found = names_.sources.front()->lookup(address);
             return !found.empty() && !found.back().file.path.empty();
           });
  }

  void raise_status(SymbolStatus status, const std::string& source) {
    if (status >= names_.status) return;
    names_.status = status;
    names_.source = source;
  }

  std::shared_ptr<SymbolTable> add(SymbolEntries entries, SymbolStatus status, const std::string& source) {
    if (!entries.empty()) raise_status(status, source);
    named_.insert(named_.end(), entries.begin(), entries.end());
    auto table = std::make_shared<SymbolTable>(std::move(entries));
    names_.sources.push_back(table);
    return table;
  }

  SymbolEntries bounded(SymbolEntries entries, std::vector<std::uint64_t> bounds) const {
    if (binary_) return bounded_by_code(std::move(entries), *binary_);
    std::ranges::copy(search_.request().function_starts, std::back_inserter(bounds));
    return bounded_by_next(std::move(entries), std::move(bounds));
  }

  void find_pdb() {
    const PdbReference& wanted = search_.module().pe().pdb;
    std::shared_ptr<const PdbFile> pdb;
    SymbolEntries publics;
    const Search::Accept accept = [&](const std::string& path) {
      auto file = std::make_shared<const PdbFile>(path);
      if (!is_lone_pdb(search_.module()) && (file->guid() != wanted.guid || file->age() != wanted.age)) {
        throw other_build(fmt::format("it has GUID {} age {}, and the binary asks for GUID {} age {}", file->guid(),
                                      file->age(), wanted.guid, wanted.age));
      }
      if (file->is_remapped())
        throw Error("its binary was reordered after linking (OMAP), which is not supported",
                    "use a build that was not reordered");
      publics = file->public_functions();
      pdb = std::move(file);
    };
    const std::string name(file_name_of(wanted.path));
    std::optional<std::string> path = search_.try_paths(pdb_paths(search_, binary_ ? binary_path_ : ""), accept);
    if (!path && !is_lone_pdb(search_.module())) path = search_.try_servers({name, store_key(wanted), name}, accept);
    if (!path) return;

    std::vector<std::uint64_t> bounds;
    for (const auto& piece : pdb->contributions().ranges()) bounds.push_back(piece.end);
    const auto table = add(bounded(std::move(publics), std::move(bounds)), SymbolStatus::NamesOnly, *path);
    if (depth() != ReadingDepth::DebugInformation) return;
    names_.sources.insert(names_.sources.begin(), read_pdb(pdb, table, binary_));
    if (pdb->is_fastlink()) {
      names_.advice =
          "its PDB was linked with /DEBUG:FASTLINK, which leaves lines in the object files: link with /DEBUG:FULL";
    } else if (pdb->has_lines()) {
      raise_status(SymbolStatus::Full, *path);
    } else {
      names_.advice =
          "its PDB has only public names: for statics and lines, compile with /Zi or /Z7 and keep the unstripped PDB";
    }
  }

  // MinGW's: DWARF and a COFF symbol table, in the binary or in a file split from it.
  void read_gnu_names() {
    PePointer file = binary_;
    std::string path = binary_path_;
    if (!has_dwarf(binary_)) {
      if (binary_ && search_.module().pe().pdb.path.empty())
        names_.tried.push_back({binary_path_, "it has no debug information"});
      std::vector<std::string> paths = search_.debug_link_paths();
      for (const std::string& folder : search_.folders()) {
        if (search_.module().pe().pdb.path.empty())
          paths.push_back(fmt::format("{}/{}", folder, search_.module().name()));
      }
      path = search_.try_paths(paths, [&](const std::string& candidate) { file = open_debug_file(candidate); })
                 .value_or(path);
    }
    if (!file) return;
    guarded(path, [&] {
      std::vector<std::uint64_t> bounds;
      for (const PeImage::Section& section : file->sections()) bounds.push_back(section.start);
      const auto table = add(bounded(coff_symbols(*file), std::move(bounds)), SymbolStatus::NamesOnly, path);
      if (!has_dwarf(file) || depth() != ReadingDepth::DebugInformation) return;
      std::unique_ptr<NameSource> dwarf = read_dwarf({file}, table);
      if (!dwarf) throw unusable_dwarf();
      names_.sources.insert(names_.sources.begin(), std::move(dwarf));
      raise_status(SymbolStatus::Full, path);
    });
  }

  PePointer open_debug_file(const std::string& path) const {
    auto image = std::make_shared<const PeImage>(path);
    if (!is_same_build(image->describe(), search_.module())) search_.check_debug_link(*image);
    return image;
  }

  Search search_;
  ModuleNames& names_;
  PePointer binary_;
  std::string binary_path_;
  SymbolEntries named_;
  SymbolEntries exports_;
};

}  // namespace

ModuleNames find_pe_names(const SymbolRequest& request, Fetcher* fetcher) {
  ModuleNames names;
  PeSearch(request, fetcher, names).run();
  return names;
}

void try_pdb_paths(const SymbolRequest& request, const std::function<void(const std::string& path)>& accept) {
  if (request.module.pe().pdb.path.empty()) return;
  ModuleNames names;
  Search search(request, nullptr, names);
  search.try_paths(pdb_paths(search, ""), accept);
}

}  // namespace prof
