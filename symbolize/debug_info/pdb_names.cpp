#include "symbolize/debug_info/pdb_names.h"

#include <fmt/core.h>
#include <llvm/Support/xxhash.h>

#include <algorithm>
#include <map>

#include "core/base/error.h"
#include "core/base/text/file_name.h"
#include "symbolize/debug_info/local_labels.h"
#include "symbolize/debug_info/pdb_object.h"
#include "symbolize/debug_info/pe_symbols.h"

namespace prof {
namespace {

using Kind = PdbObject::Function::Kind;

template <class Read>
void ignoring_damage(const Read& read) {
  try {
    read();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): that part stays without names
  }
}

// MSVC calls an exception handler of f "`f'::`1'::catch$0", and its other outlined parts "f$fin$0" and the like.
std::string with_funclet_as_suffix(const std::string& name) {
  constexpr std::string_view scope = "'::`1'::";
  const std::size_t at = name.rfind(scope);
  if (!name.starts_with('`') || at == std::string::npos) return name;
  const std::string part = name.substr(at + scope.size());
  return part.starts_with("catch$") || part.starts_with("dtor$") ? name.substr(1, at - 1) + '$' + part : name;
}

class PdbNames final : public NameSource {
 public:
  PdbNames(std::shared_ptr<const PdbFile> file, std::shared_ptr<const SymbolTable> publics,
           std::shared_ptr<const PeImage> binary)
      : file_(std::move(file)), publics_(std::move(publics)), binary_(std::move(binary)) {}

  std::vector<FoundLocation> lookup(std::uint64_t address) override {
    PdbObject* object = object_at(address);
    const auto* code = object ? object->code.find(address) : nullptr;
    if (!code) return in_assembly(address);
    const PdbObject::Function& function = object->functions[code->value];
    std::vector<FoundLocation> chain{{outer_function(*object, function)}};
    if (chain.front().function.name.empty()) return {};
    chain.front().function.start = code->start;
    chain.front().function.size = code->end - code->start;
    if (const auto* row = object->lines.find(address)) {
      chain.front().file = object->files[row->value.file];
      chain.front().line = row->value.line;
    }

    // Each call's lines cover those inlined into it, with the line at which that happened.
    for (const PdbObject::InlinedCall& call : object->functions[function.owner].inlined) {
      const auto* row = call.depth + 1 == chain.size() ? call.lines.find(address) : nullptr;
      if (!row) continue;
      FoundFunction inlined = inlinee(call.inlinee);
      if (inlined.name.empty()) break;
      inlined.file = object->files[call.declaration.file];
      inlined.line = call.declaration.line;
      inlined.key = fmt::format("{}:{}:{}", file_name_of(inlined.file.path), inlined.line, inlined.start);
      chain.push_back({std::move(inlined), object->files[row->value.file], row->value.line});
    }
    std::ranges::reverse(chain);
    return chain;
  }

  std::vector<std::uint64_t> function_addresses() override {
    std::vector<std::uint64_t> addresses;
    for (const auto& code : all_code().ranges()) addresses.push_back(code.start);
    return addresses;
  }

 private:
  PdbObject* object_at(std::uint64_t address) {
    const auto* piece = file_->contributions().find(address);
    if (!piece) return nullptr;
    PdbObject& object = numbered(piece->value);
    if (object.code.find(address)) return &object;
    // After link-time code generation, the code is credited to the linker's own object, and described in the others.
    piece = all_code().find(address);
    return piece ? &numbered(piece->value) : nullptr;
  }

  // Code that has lines or labels, and no record of a function.
  std::vector<FoundLocation> in_assembly(std::uint64_t address) {
    const auto* piece = file_->contributions().find(address);
    if (!piece) return {};
    std::vector<FoundLocation> chain;
    if (const SymbolTable::Entry* symbol = publics_->find(address)) {
      chain.push_back({publics_->function_of(*symbol)});
    } else {
      chain = labels_of(piece->value).lookup(address);
    }
    PdbObject& object = numbered(piece->value);
    if (const auto* row = chain.empty() ? nullptr : object.lines.find(address)) {
      chain[0].file = chain[0].function.file = object.files[row->value.file];
      chain[0].line = row->value.line;
    }
    return chain;
  }

  // They are not among function_addresses(), as tables of constants have labels too, and must never get a probe.
  SymbolTable& labels_of(std::uint16_t number) {
    if (const auto known = labels_.find(number); known != labels_.end()) return known->second;
    SymbolEntries labels = numbered(number).labels;
    for (SymbolTable::Entry& label : labels) {
      const SymbolTable::Entry* symbol = publics_->find(label.start);
      label.may_be_local_label = !symbol || symbol->start != label.start;
    }
    drop_local_labels(labels, binary_.get());
    // An assembler lists every label, so the code up to the next is this one's.
    std::vector<std::uint64_t> ends;
    for (const auto& piece : file_->contributions().ranges()) {
      if (piece.value == number) ends.push_back(piece.end);
    }
    labels = bounded_by_next(std::move(labels), std::move(ends));
    return labels_.emplace(number, std::move(labels)).first->second;
  }

  PdbObject& numbered(std::uint16_t number) {
    const auto [entry, is_new] = objects_.try_emplace(number);
    if (is_new) ignoring_damage([&, &object = entry->second] { object = read_pdb_object(*file_, number); });
    return entry->second;
  }

  const RangeIndex<std::uint16_t>& all_code() {
    if (all_code_) return *all_code_;
    all_code_.emplace();
    for (std::uint32_t number = 0; number < file_->object_count(); ++number) {
      ignoring_damage([&] { index_pdb_object(*file_, static_cast<std::uint16_t>(number), *all_code_); });
    }
    all_code_->seal();
    return *all_code_;
  }

  FoundFunction outer_function(PdbObject& object, const PdbObject::Function& function) {
    if (function.jumps_to != 0) return thunk_to(function);
    const PdbObject::Function& owner = object.functions[function.owner];
    FoundFunction found{.name = with_funclet_as_suffix(function.name)};
    bool shows_its_kind = false;  // the public symbol's name is marked as a thunk or an import stub already
    if (const SymbolTable::Entry* symbol = publics_->find(owner.start); symbol && symbol->start == owner.start) {
      found = publics_->function_of(*symbol);
      shows_its_kind = !symbol->kind.empty();
      // Of functions that were folded into one, name the one whose lines these are.
      const auto is_this = [&](const std::string& name) {
        return name == owner.name || name.starts_with(owner.name + '(');
      };
      const auto own = std::ranges::find_if(found.folded_with, is_this);
      if (own != found.folded_with.end() && !is_this(found.name)) std::swap(*own, found.name);
    }
    if (function.kind == Kind::SeparatedCode) found.name += " [separated code]";
    if (function.kind == Kind::Thunk && !shows_its_kind) found.name += " [thunk]";
    found.key = std::to_string(owner.start);
    if (const auto* row = object.lines.find(owner.start)) {
      found.file = object.files[row->value.file];
      found.line = row->value.line;
    }
    return found;
  }

  FoundFunction thunk_to(const PdbObject::Function& thunk) {
    PdbObject* object = object_at(thunk.jumps_to);
    const auto* code = object ? object->code.find(thunk.jumps_to) : nullptr;
    if (!code || object->functions[code->value].jumps_to != 0) return {};
    return {.name = outer_function(*object, object->functions[code->value]).name + " [thunk]"};
  }

  // The name has no template arguments, so only the signature tells the instances of a function template apart.
  const FoundFunction& inlinee(llvm::codeview::TypeIndex id) {
    const auto [entry, is_new] = inlinees_.try_emplace(id);
    FoundFunction& function = entry->second;
    if (!is_new) return function;
    ignoring_damage([&] {
      function.name = file_->inlinee_name(id);
      function.start = static_cast<std::uint32_t>(llvm::xxh3_64bits(file_->inlinee_signature(id)));
    });
    return function;
  }

  std::shared_ptr<const PdbFile> file_;
  std::shared_ptr<const SymbolTable> publics_;
  std::shared_ptr<const PeImage> binary_;
  std::map<std::uint16_t, PdbObject> objects_;
  std::map<std::uint16_t, SymbolTable> labels_;
  std::optional<RangeIndex<std::uint16_t>> all_code_;
  std::map<llvm::codeview::TypeIndex, FoundFunction> inlinees_;
};

}  // namespace

std::unique_ptr<NameSource> read_pdb(std::shared_ptr<const PdbFile> file, std::shared_ptr<const SymbolTable> publics,
                                     std::shared_ptr<const PeImage> binary) {
  return std::make_unique<PdbNames>(std::move(file), std::move(publics), std::move(binary));
}

}  // namespace prof
