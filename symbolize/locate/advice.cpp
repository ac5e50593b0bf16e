#include "symbolize/locate/advice.h"

#include <fmt/core.h>

#include "core/base/text/file_name.h"
#include "core/query/module_owner.h"
#include "symbolize/debug_info/pdb_file.h"

namespace prof {
namespace {

using namespace std::string_view_literals;

constexpr const char* update_hint = "then run `prof symbols --update --symbol-path DIR`";
constexpr const char* profiling_build =
    "it was built with -pg, which prof does not need and which slows it: build with -g instead";

std::string general_advice(const Search& search, const ModuleNames& names) {
  if (!search.debug_mismatch().empty()) {
    return fmt::format("{}; put the file from the binary's own build in a folder, {}", search.debug_mismatch(),
                       update_hint);
  }
  if (!search.failure_advice().empty()) return search.failure_advice();
  if (names.binary || names.status == SymbolStatus::NamesOnly) return {};
  if (!search.request().held.advice.empty()) return search.request().held.advice;
  if (search.module().identity().empty()) {
    return "its file was gone or unreadable while it was recorded: restart the program, and record again";
  }
  return fmt::format("{}: put the recorded build, or its debug file, in a folder{}, {}",
                     search.binary_was_replaced() ? "the binary has been replaced since the recording"
                                                  : "the binary is not on this machine",
                     search.module().kind() == ModuleKind::Elf && search.is_users_own() ? ", under any name" : "",
                     update_hint);
}

std::string gnu_advice(const Search& search, const ModuleNames& names, bool is_profiling_build) {
  if (const std::string link = search.module().debug_link().file_name; !link.empty()) {
    return fmt::format("its debug information was moved to {}: put that file beside it, or in a folder, {}", link,
                       update_hint);
  }
  if (is_profiling_build) return profiling_build;
  if (names.status == SymbolStatus::NamesOnly)
    return "it was built without -g: add -g, which does not slow it, for lines and inlined functions. If strip -g "
           "removed those, name the unstripped copy's folder with --symbol-path";
  return "it was stripped, by -s or strip: build with -g and without -s, or name the unstripped copy's folder with "
         "--symbol-path";
}

// Nobody can rebuild these, and a PDB with only public names is all that there is.
std::string microsoft_advice(const Search& search, const ModuleNames& names) {
  if (search.module().pe().pdb.path.empty()) return "it is part of the system, and no symbols are published for it";
  if (names.status == SymbolStatus::NamesOnly) return "it is Microsoft's, which publishes no lines for it";
  if (!search.failure_advice().empty()) return search.failure_advice();
  return fmt::format(
      "it is Microsoft's: set _NT_SYMBOL_PATH to srv* and the address of Microsoft's symbol server, then "
      "run `prof symbols --update`{}",
      search.request().is_named ? "; if you built it, name its PDB's folder with --symbol-path" : "");
}

}  // namespace

std::string elf_advice(const Search& search, const ModuleNames& names, const ElfImage* binary) {
  if (names.status == SymbolStatus::Full) return names.advice;
  if (std::string advice = general_advice(search, names); !advice.empty()) return advice;
  if (search.module().path.starts_with('[')) return "it is part of the kernel, which publishes only its entry points";
  if (!search.is_users_own()) {
    return "it is the system's: install its -dbgsym, -dbg or -debuginfo package, or set DEBUGINFOD_URLS, then run "
           "`prof symbols --update`";
  }
  if (is_from_system_vendor(search.module())) {
    return fmt::format(
        "it was stripped as a package's files are: install its -dbgsym, -dbg or -debuginfo package, or put "
        "its debug file in a folder, {}, where DIR may be a debuginfod server",
        update_hint);
  }
  if (binary && !binary->has_section_headers()) {
    return fmt::format(
        "it has no section headers, is cut short, or was read from memory as its file had gone: put a copy with debug "
        "information in a folder, under any name, {}",
        update_hint);
  }
  const ElfImage::Section* imports = binary ? binary->section(".dynstr") : nullptr;
  const auto has_import = [&](std::string_view name) {
    return imports && imports->bytes.find(name) != std::string_view::npos;
  };
  return gnu_advice(search, names, has_import("mcount\0"sv) || has_import("__fentry__\0"sv));
}

std::string pe_advice(const Search& search, const ModuleNames& names, const PeImage* binary) {
  if (names.status == SymbolStatus::Full) return names.advice;
  const Module& module = search.module();
  const bool is_managed = (binary && binary->is_dotnet_assembly()) || search.met_managed_code();
  if (!is_managed && module.pe().is_from_microsoft) return microsoft_advice(search, names);
  if (!names.advice.empty()) return names.advice;
  if (is_managed) return dotnet_advice;
  if (!module.pe().pdb.path.empty() && names.status == SymbolStatus::NamesOnly)
    return "its code was compiled without /Zi or /Z7: add one, which does not slow it, for statics and lines";
  if (!module.pe().pdb.path.empty() && search.debug_mismatch().empty() && search.failure_advice().empty()) {
    return fmt::format("no usable {} was found: put the one from this build beside the binary, or in a folder, {}",
                       file_name_of(module.pe().pdb.path), update_hint);
  }
  if (std::string advice = general_advice(search, names); !advice.empty()) return advice;
  if (binary && !binary->is_from_gnu_linker() && module.debug_link().file_name.empty() &&
      names.status != SymbolStatus::NamesOnly) {
    return "it was linked without /DEBUG: compile with /Zi, and link with /DEBUG:FULL /OPT:REF, which does not slow it";
  }
  return gnu_advice(search, names, binary && binary->file_bytes().find("gmon.out\0"sv) != std::string_view::npos);
}

}  // namespace prof
