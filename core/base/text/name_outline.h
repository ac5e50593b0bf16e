#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace prof {

// The structure of a demangled name: which parts of it can be left out, and what stands in their place.
// It is parsed from the name, by the grammar in which demanglers and compilers print one, because recordings, PDBs and
// much of DWARF hold no mangled name. A name whose brackets do not pair has no such parts.
class NameOutline {
 public:
  enum class Kind : std::uint8_t {
    ReturnType,
    Noise,              // "(anonymous namespace)::", a library's inline namespace, or an ABI tag
    TemplateArguments,  // with their brackets; shown as "<>"
    LongArgument,       // one of those, with the comma before it; shown as "..."
    Parameters,         // with their brackets and qualifiers; also a lambda's, or an enclosing function's
    LongParameter,      // like a long argument
  };
  struct Detail {
    Kind kind{};
    std::size_t begin = 0;
    std::size_t end = 0;
  };

  // The name must outlive this. What follows its first `size` bytes, such as a clone's suffix, is always shown.
  NameOutline(std::string_view name, std::size_t size);

  // With only those details, and only where the details around them are shown too.
  std::string text(const std::function<bool(const Detail&)>& is_shown) const;
  // With no detail, and not even "<>".
  std::string bare_text() const;
  // Whether some choice of details gives that text.
  bool can_be_written_as(std::string_view text) const;

  // Where the name proper starts, after any return type.
  std::size_t name_start() const;

 private:
  std::string_view placeholder(const Detail& detail, std::string_view text_before) const;

  std::string_view name_;
  std::vector<Detail> details_;  // in order, and each before those inside it
};

}  // namespace prof
