#include "core/query/module_owner.h"

#include "tests/support/catch.h"

namespace prof {
namespace {

Module elf(const std::string& path, const std::string& link = "") {
  return {ElfOrigin{.build_id = "abcdef", .debug_link = {link}}, path};
}
Module pe(const std::string& path, bool is_from_microsoft) {
  return {PeOrigin{.code_hash = "1", .is_from_microsoft = is_from_microsoft}, path};
}

TEST_CASE("a module is the system's by its own evidence, not by its folder") {
  for (const Module& module :
       {elf("/usr/lib/postgresql/15/lib/mine.so"), elf("/usr/lib/vst3/a.so", "a.so.debug"), elf("/usr/lib/libmine.so"),
        elf("/library/liba.so", "cdef.debug"), pe(R"(C:\Windows\System32\spool\drivers\x64\3\mine.dll)", false)}) {
    CAPTURE(module.path);
    CHECK(is_users_own(module, {}));
  }
  for (const Module& module :
       {elf("/usr/lib/x86_64-linux-gnu/libz.so.1", "cdef.debug"),
        elf("/usr/lib64/libz.so.1", "libz.so.1-1.3.x86_64.debug"), elf("/usr/lib/libz.so.1", "libz.so.1.debug"),
        elf("/lib/ld-musl-x86_64.so.1"), elf("[vdso]"), pe(R"(C:\Program Files\Host\vcruntime140.dll)", true)}) {
    CAPTURE(module.path);
    CHECK_FALSE(is_users_own(module, {}));
  }
}

TEST_CASE("a module that the user named is theirs") {
  const Module packaged = elf("/usr/lib/ladspa/amp.so", "cdef.debug");
  CHECK(is_users_own(packaged, {.named_modules = {"amp"}}));
  CHECK_FALSE(is_users_own(packaged, {.named_modules = {"other"}}));
}

}  // namespace
}  // namespace prof
