#include "symbolize/locate/advice.h"

#include <fmt/core.h>

#include "core/base/text/file_name.h"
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
  if (names.binary || names.status == SymbolStatus::NamesOnly) return {};
  if (!search.request().held.advice.empty()) return search.request().held.advice;
  if (search.module().identity().empty()) {
    return "its file was gone, unreadable or not for x86-64 while it was recorded: restart the program, and record "
           "again";
  }
  return fmt::format("{}: put the recorded build, or its debug file, in a folder, {}",
                     search.binary_was_replaced() ? "the binary has been replaced since the recording"
                                                  : "the binary is not on this machine",
                     update_hint);
}

std::string gnu_advice(const Search& search, const ModuleNames& names, bool is_profiling_build) {
  if (const std::string link = search.module().debug_link().file_name; !link.empty()) {
    return fmt::format("its debug information was moved to {}: put that file beside it, or in a folder, {}", link,
                       update_hint);
  }
  if (is_profiling_build) return profiling_build;
  if (names.status == SymbolStatus::NamesOnly)
    return "it was built without -g: add -g, which does not slow it, for lines and inlined functions";
  return "it was stripped, by -s or strip: build with -g and without -s, or name the unstripped copy's folder with "
         "--symbol-path";
}

}  // namespace

std::string elf_advice(const Search& search, const ModuleNames& names, const ElfImage* binary) {
  if (names.status == SymbolStatus::Full) return names.advice;
  if (std::string advice = general_advice(search, names); !advice.empty()) return advice;
  if (search.module().path.starts_with('[')) return "it is part of the kernel, which publishes only its entry points";
  if (is_system_path(search.module().path)) {
    return "it is the system's: install its -dbgsym, -dbg or -debuginfo package, or set DEBUGINFOD_URLS, then run "
           "`prof symbols --update`";
  }
  const ElfImage::Section* imports = binary ? binary->section(".dynstr") : nullptr;
  const auto has_import = [&](std::string_view name) {
    return imports && imports->bytes.find(name) != std::string_view::npos;
  };
  return gnu_advice(search, names, has_import("mcount\0"sv) || has_import("__fentry__\0"sv));
}

std::string pe_advice(const Search& search, const ModuleNames& names, const PeImage* binary) {
  if (names.status == SymbolStatus::Full || !names.advice.empty()) return names.advice;
  if ((binary && binary->is_dotnet_assembly()) || search.met_managed_code()) return dotnet_advice;
  const Module& module = search.module();
  if (!module.pe().pdb.path.empty() && names.status == SymbolStatus::NamesOnly)
    return "its code was compiled without /Zi or /Z7: add one, which does not slow it, for statics and lines";
  if (!module.pe().pdb.path.empty() && search.debug_mismatch().empty()) {
    if (is_system_path(module.path)) {
      return "it is part of Windows: set _NT_SYMBOL_PATH to srv* and the address of Microsoft's symbol server, then "
             "run `prof symbols --update`";
    }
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
