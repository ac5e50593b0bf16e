#include "tests/e2e/random_library.h"

#include <fmt/core.h>

#include <random>

namespace prof::test {
namespace {

constexpr unsigned function_count = 80;

// Every function is `U fN(U a, U b)`, and calls only lower-numbered ones, so that all calls end.
class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed) {}

  std::string source() {
    std::string text = fmt::format(
        "extern \"C\" {{\nint printf(const char*, ...);\ntypedef unsigned long long U;\ntypedef U (*F)(U, U);\n"
        "U sum, seen, turns, throws;\nunsigned calls[{0}];\nextern F volatile table[{0}];\n",
        function_count);
    std::string table;
    std::string printing;
    for (; current_ < function_count; ++current_) {
      // Counting changes a function's first instructions, so only some do.
      const bool counts = below(2) == 0;
      calls_left_ = current_ == 0 ? 0 : 2;
      text += fmt::format("{}__attribute__((noinline)) U f{}(U a, U b) {{\n", below(2) == 0 ? "static " : "", current_);
      if (counts) text += fmt::format("++calls[{}];\n", current_);
      for (unsigned left = below(4); left > 0; --left) text += statement() + '\n';
      text += fmt::format("return {};\n}}\n", value());
      table += fmt::format("f{}, ", current_);
      if (counts) printing += fmt::format("printf(\"f{0} %u\\n\", calls[{0}]);\n", current_);
    }
    return text +
           fmt::format(
               "F volatile table[] = {{{}}};\n"
               "void plugin_round(unsigned n) {{\n"
               "  for (F f : table) try {{ sum = sum * 31 + f(n, sum >> 7); }} catch (U thrown) {{ sum ^= thrown; }}\n"
               "}}\n"
               "void print_results(unsigned) {{\nprintf(\"%llx %llx\\n\", sum, seen);\n{}}}\n}}\n",
               table, printing);
  }

 private:
  unsigned below(unsigned limit) { return static_cast<unsigned>(random_() % limit); }

  std::string operand() {
    const unsigned kind = below(8);
    if (kind < 6) return kind < 3 ? "a" : "b";
    return kind == 6 ? "seen" : fmt::format("{}ULL", random_() >> below(64));
  }

  std::string expression() {
    const std::string left = operand();
    const char operation = "+-*^&|"[below(6)];
    return below(4) == 0 ? left : fmt::format("({} {} {})", left, operation, operand());
  }

  // After `return`, a call is a tail call.
  std::string value() {
    if (calls_left_ == 0 || below(2) == 0) return expression();
    --calls_left_;
    const unsigned callee = below(current_);
    const std::string first = expression();
    return fmt::format(fmt::runtime(below(4) == 0 ? "table[{}]({}, {})" : "f{}({}, {})"), callee, first, expression());
  }

  std::string switch_statement() {
    const unsigned cases = 4 + below(6);
    std::string text = fmt::format("switch (a % {}) {{", cases + below(2));
    for (unsigned number = 0; number < cases; ++number) {
      const unsigned kind = below(4);
      text += fmt::format(" case {}: ", number);
      text += kind == 0 ? fmt::format("return {};", value())
                        : fmt::format("b += {};{}", expression(), kind == 1 ? "" : " break;");
    }
    return text + " }";
  }

  std::string computed_goto() {
    const std::string step = expression();
    return fmt::format(
        "{{ static void* const next[] = {{&&x{0}, &&y{0}, &&z{0}}}; turns = 0;"
        " x{0}: a += {1}; y{0}: b ^= a >> 3; goto *next[++turns > 4 ? 2 : b % 3]; z{0}:; }}",
        labels_++, step);
  }

  std::string statement() {
    const std::string first = expression();
    switch (below(10)) {
      case 0:
        return fmt::format("if ({} & {}) return {};", first, 1 + below(7), value());
      case 1:
        return fmt::format("for (unsigned n = a & 7; n > 0; --n) b = b * 3 + {};", first);
      case 2:
        return switch_statement();
      case 3:
        return computed_goto();
      case 4:
        return fmt::format("{{ volatile U local[4] = {{a, b, {}, 5}}; a = local[b & 3] + local[a & 3]; }}", first);
      case 5:
        return fmt::format("a += (U)((double)({} & 1023) * 1.5 + (float)(b & 63));", first);
      case 6:
        return fmt::format("if (++throws % 13 == 0) throw (U){};", first);
      case 7:
        return fmt::format("try {{ b += {}; }} catch (U thrown) {{ {} }}", value(),
                           below(2) == 0 ? "a ^= thrown;" : "return thrown;");
      case 8:
        return fmt::format("seen += {};", first);
      default:
        return fmt::format("a ^= {};", value());
    }
  }

  std::mt19937_64 random_;
  unsigned current_ = 0;
  unsigned calls_left_ = 0;
  unsigned labels_ = 0;
};

}  // namespace

std::string random_library(unsigned seed) { return Generator(seed).source(); }

}  // namespace prof::test
