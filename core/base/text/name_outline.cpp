#include "core/base/text/name_outline.h"

#include <algorithm>
#include <cctype>
#include <optional>
#include <set>
#include <utility>

namespace prof {
namespace {

using Detail = NameOutline::Detail;
using Kind = NameOutline::Kind;
constexpr auto npos = std::string_view::npos;

// An argument such as "unsigned int" says more than "...", in little more room.
constexpr std::size_t longest_plain_argument = 14;

bool is_word_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) || letter == '_' || letter == '$' ||
         static_cast<unsigned char>(letter) >= 0x80;
}
bool is_one_of(char letter, std::string_view letters) { return letters.find(letter) != npos; }

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {
    constexpr std::string_view thunk = "thunk to ";
    if (const std::size_t at = text.substr(0, text.find_first_of("<(")).find(thunk); at != npos)
      type_start_ = name_start_ = last_word_start_ = at + thunk.size();
  }

  std::vector<Detail> parse() && {
    while (at_ < text_.size()) {
      if (!take_noise() && !take_operator() && !take_expression_token()) take_letter();
    }
    if (!open_.empty()) return {};
    if (name_start_ > type_start_) details_.push_back({Kind::ReturnType, type_start_, name_start_});
    std::ranges::sort(details_, [](const Detail& left, const Detail& right) {
      return std::tuple(left.begin, right.end, left.kind) < std::tuple(right.begin, left.end, right.kind);
    });
    return std::move(details_);
  }

 private:
  struct Bracket {
    char closer = 0;
    std::optional<Kind> kind;  // none for a bracket that is part of the name
    std::size_t begin = 0;
    std::size_t item_begin = 0;
  };

  std::string_view rest() const { return text_.substr(at_); }
  char before() const { return at_ == 0 ? ' ' : text_[at_ - 1]; }
  char ahead(std::size_t distance) const { return at_ + distance < text_.size() ? text_[at_ + distance] : ' '; }

  bool take_detail(Kind kind, std::size_t size) {
    details_.push_back({kind, at_, at_ + size});
    at_ += size;
    return true;
  }

  bool take_noise() {
    if (!is_one_of(text_[at_], "(`_[")) return false;
    if (rest().starts_with("[abi:") && rest().find(']') != npos) {
      const bool follows_operator = at_ == operator_end_;
      take_detail(Kind::Noise, rest().find(']') + 1);
      if (follows_operator) operator_end_ = at_;
      return true;
    }
    if (is_word_letter(before())) return false;
    for (const std::string_view noise : {"(anonymous namespace)::", "`anonymous namespace'::", "__cxx11::", "__1::"}) {
      if (rest().starts_with(noise)) return take_detail(Kind::Noise, noise.size());
    }
    return false;
  }

  // An operator's sign pairs with nothing.
  bool take_operator() {
    constexpr std::string_view word = "operator";
    if (!rest().starts_with(word) || is_word_letter(before())) return false;
    at_ += word.size();
    if (at_ == text_.size() || is_word_letter(text_[at_])) return true;
    if (open_.empty()) is_in_operator_ = true;
    at_ += sign_size();
    if (rest().starts_with(" <")) ++at_;  // GCC's space before template arguments
    operator_end_ = at_;
    return true;
  }

  std::size_t sign_size() const {
    // LLVM writes operator< of char as "operator<<char>". After a real operator<< comes no type.
    const bool is_shift = rest().starts_with("<<") && !rest().starts_with("<<(anonymous") &&
                          (is_one_of(ahead(2), "<=( [,)") || (ahead(2) == '>' && !open_.empty()));
    if (rest().starts_with("<<") && !is_shift) return 1;
    for (const std::string_view sign :
         {"()", "[]", "<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "<", ">"}) {
      if (rest().starts_with(sign)) return sign.size();
    }
    return is_one_of(ahead(0), "+-*/%^&|~!=,") ? std::min(rest().find_first_not_of("+-*/%^&|~!=", 1), rest().size())
                                               : 0;
  }

  // Comparisons, shifts, arrows and character constants, in template arguments and decltype.
  bool take_expression_token() {
    if (open_.empty()) return false;
    if (text_[at_] == '\'' && ahead(2) == '\'' && open_.back().closer != '\'') {
      at_ += 3;
      return true;
    }
    for (const std::string_view token : {" < ", " << ", " <= ", " <<= ", " <=> ", " >= ", "->"}) {
      if (text_[at_] != token[0] || !rest().starts_with(token)) continue;
      at_ += token.size();
      return true;
    }
    return false;
  }

  void take_letter() {
    const char letter = text_[at_];
    if (!open_.empty() && letter == open_.back().closer) return close();
    if (open_.empty() && letter == ')' && is_in_declarator_) {
      take_detail(Kind::ReturnType, rest().size());
      return;
    }
    if (letter == '<') open('>', follows_name() ? std::optional(Kind::TemplateArguments) : std::nullopt);
    if (letter == '(') open_parenthesis();
    if (letter == '[') open(']');
    if (letter == '{') open('}');
    if (letter == '`') open('\'');
    if (letter == ',' && !open_.empty()) end_item(open_.back());
    if (letter == ' ' && open_.empty() && !is_in_operator_) last_word_start_ = at_ + 1;
    ++at_;
  }

  bool follows_name() const { return is_word_letter(before()) || before() == ']' || at_ == operator_end_; }

  void open(char closer, std::optional<Kind> kind = {}) { open_.push_back({closer, kind, at_, at_ + 1}); }

  void open_parenthesis() {
    // A function that returns a pointer to a function or an array is written inside that type: "void (*f<T>(T))(int)".
    if (open_.empty() && !is_in_operator_ && at_ > 0 && before() == ' ' && is_one_of(ahead(1), "*&")) {
      is_in_declarator_ = true;
      last_word_start_ = ++at_ + 1;
      return;
    }
    const bool ends_conversion = open_.empty() && is_one_of(before(), is_in_operator_ ? "*&)" : ")");
    const bool has_parameters = follows_name() || is_one_of(before(), ">'") || ends_conversion;
    // Only a template's name shows its return type.
    if (open_.empty() && is_one_of(before(), ">]")) name_start_ = last_word_start_;
    open(')', has_parameters ? std::optional(Kind::Parameters) : std::nullopt);
  }

  void end_item(Bracket& bracket) {
    const std::size_t begin = std::exchange(bracket.item_begin, at_);
    if (bracket.kind && at_ - begin > longest_plain_argument)
      details_.push_back({bracket.kind == Kind::Parameters ? Kind::LongParameter : Kind::LongArgument, begin, at_});
  }

  void close() {
    Bracket bracket = open_.back();
    open_.pop_back();
    end_item(bracket);
    ++at_;
    if (bracket.kind == Kind::Parameters) {
      skip_qualifiers();
      // Constraints and attributes end a signature.
      if (open_.empty() && (rest().starts_with(" requires ") || rest().starts_with(" [") || rest().starts_with('[')))
        at_ = text_.size();
      if (open_.empty()) is_in_operator_ = false;
    }
    if (bracket.kind) details_.push_back({*bracket.kind, bracket.begin, at_});
  }

  void skip_qualifiers() {
    for (const std::string_view word : {" const", " volatile", " restrict", " __restrict", " &&", " &", " noexcept"}) {
      if (rest().starts_with(word) && !is_word_letter(ahead(word.size()))) at_ += word.size();
    }
  }

  std::string_view text_;
  std::size_t at_ = 0;
  std::vector<Bracket> open_;
  std::vector<Detail> details_;
  std::size_t type_start_ = 0;
  std::size_t name_start_ = 0;
  std::size_t last_word_start_ = 0;  // outside all brackets
  std::size_t operator_end_ = npos;
  bool is_in_operator_ = false;  // so a space is part of the name, as in "operator new"
  bool is_in_declarator_ = false;
};

}  // namespace

NameOutline::NameOutline(std::string_view name, std::size_t size)
    : name_(name), details_(Parser(name.substr(0, size)).parse()) {}

std::string_view NameOutline::placeholder(const Detail& detail, std::string_view text_before) const {
  if (detail.kind == Kind::TemplateArguments) return "<>";
  const bool is_item = detail.kind == Kind::LongArgument || detail.kind == Kind::LongParameter;
  if (!is_item || text_before.ends_with("...")) return {};
  return name_[detail.begin] == ',' ? ", ..." : "...";
}

std::string NameOutline::text(const std::function<bool(const Detail&)>& is_shown) const {
  std::string text;
  std::size_t at = 0;
  for (const Detail& detail : details_) {
    if (detail.begin < at || is_shown(detail)) continue;
    text += name_.substr(at, detail.begin - at);
    text += placeholder(detail, text);
    at = detail.end;
  }
  return text.append(name_.substr(at));
}

std::string NameOutline::bare_text() const {
  std::string text;
  std::size_t at = 0;
  for (const Detail& detail : details_) {
    if (detail.begin >= at) text += name_.substr(at, detail.begin - at);
    at = std::max(at, detail.end);
  }
  return text.append(name_.substr(at));
}

bool NameOutline::can_be_written_as(std::string_view text) const {
  // A choice is a detail that is yet to be shown or hidden, and how much of the text has been matched before it.
  using Choice = std::pair<std::size_t, std::size_t>;
  std::set<Choice> seen;
  std::vector<Choice> choices;
  bool has_matched = false;
  const auto go_on = [&](std::size_t index, std::size_t at, std::size_t matched) {
    while (index < details_.size() && details_[index].begin < at) ++index;
    const std::string_view plain = name_.substr(at, index < details_.size() ? details_[index].begin - at : npos);
    if (!text.substr(matched).starts_with(plain)) return;
    const Choice next{index, matched + plain.size()};
    if (index == details_.size()) {
      has_matched = has_matched || next.second == text.size();
    } else if (seen.insert(next).second) {
      choices.push_back(next);
    }
  };
  go_on(0, 0, 0);
  while (!choices.empty() && !has_matched) {
    const auto [index, matched] = choices.back();
    choices.pop_back();
    const Detail& detail = details_[index];
    go_on(index + 1, detail.begin, matched);
    const std::string_view hidden = placeholder(detail, text.substr(0, matched));
    if (text.substr(matched).starts_with(hidden)) go_on(index + 1, detail.end, matched + hidden.size());
    if (detail.kind == Kind::TemplateArguments) go_on(index + 1, detail.end, matched);
  }
  return has_matched;
}

std::size_t NameOutline::name_start() const {
  return !details_.empty() && details_[0].kind == Kind::ReturnType && details_[0].begin == 0 ? details_[0].end : 0;
}

}  // namespace prof
