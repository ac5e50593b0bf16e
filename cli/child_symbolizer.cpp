#include "cli/child_symbolizer.h"

#include <algorithm>
#include <chrono>

#include "core/base/text/printable.h"
#include "core/store/symbol_records.h"

namespace prof::cli {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_prepared = 8;

std::unique_ptr<platform::HelperProcess> start_child() {
  return std::make_unique<platform::HelperProcess>(std::vector<std::string>{resolve_command_name});
}

}  // namespace

ChildSymbolizer::~ChildSymbolizer() {
  {
    const std::lock_guard lock(mutex_);
    is_ending_ = true;
  }
  changed_.notify_all();
  if (preparer_.joinable()) preparer_.join();
}

void ChildSymbolizer::prepare(SymbolRequest request) {
  // An open PDB could not be linked again during the recording, and a perf map is still growing.
  if (request.module.kind() != ModuleKind::Elf && request.module.kind() != ModuleKind::Kernel) return;
  const std::lock_guard lock(mutex_);
  auto entry =
      std::ranges::find_if(prepared_, [&](const Prepared& own) { return own.request.module == request.module; });
  if (entry == prepared_.end()) {
    if (prepared_.size() == most_prepared) return;
    entry = prepared_.emplace(entry);
  }
  if (entry->request == request) return;
  entry->request = std::move(request);
  entry->is_pending = true;
  if (!preparer_.joinable()) preparer_ = std::thread([this] { prepare_in_turn(); });
  changed_.notify_all();
}

// The children die with this thread, so it stays to the end.
void ChildSymbolizer::prepare_in_turn() {
  for (std::unique_lock lock(mutex_); !is_ending_;) {
    const auto next = std::ranges::find_if(prepared_, &Prepared::is_pending);
    if (is_resolving_ || next == prepared_.end()) {
      changed_.wait(lock);
      continue;
    }
    prepared_.splice(prepared_.end(), prepared_, next);
    next->is_pending = false;
    next->is_busy = true;
    const SymbolRequest request = next->request;
    std::unique_ptr<platform::HelperProcess> child = std::move(next->child);
    lock.unlock();
    try {
      if (!child) child = start_child();
      if (!ask(*child, SymbolMessage::Prepare, request, [&] { return is_ending_.load(); })) child.reset();
    } catch (const Error&) {
      child.reset();  // resolve() will meet the same failure, and report it
    }
    lock.lock();
    next->child = std::move(child);
    next->is_busy = false;
    changed_.notify_all();
  }
}

std::unique_ptr<platform::HelperProcess> ChildSymbolizer::take_prepared(const Module& module) {
  std::unique_lock lock(mutex_);
  is_resolving_ = true;
  const auto entry = std::ranges::find_if(prepared_, [&](const Prepared& own) { return own.request.module == module; });
  if (entry == prepared_.end()) return nullptr;
  // On a busy machine, a child that prepares may never get a core.
  changed_.wait_for(lock, 100ms, [&] { return !entry->is_busy; });
  return std::move(entry->child);
}

std::optional<std::string> ChildSymbolizer::ask(platform::HelperProcess& child, SymbolMessage kind,
                                                const SymbolRequest& request, const std::function<bool()>& gives_up) {
  std::string question;
  {
    const std::lock_guard lock(mutex_);
    for (const std::string& server : unreachable_servers_)
      question += encode_message(SymbolMessage::UnreachableServer, server);
  }
  ByteWriter body;
  store::encode(body, request);
  child.send(question + encode_message(kind, body.data()));

  for (std::string output; !gives_up();) {
    if (!child.receive(output)) throw Error("the reader of its symbols " + child.ending());
    const std::lock_guard lock(mutex_);
    for (std::uint64_t size = 0; output.size() >= message_header_size; output.erase(0, message_header_size + size)) {
      ByteReader in(output);
      const auto reply = in.fixed<SymbolMessage>();
      size = in.fixed<std::uint64_t>();
      if (size > in.remaining()) break;
      const std::string_view text = in.bytes(size);
      if (reply == SymbolMessage::Progress) line_.show("prof: " + printable(text));
      if (reply == SymbolMessage::UnreachableServer) unreachable_servers_.emplace(text);
      if (reply != SymbolMessage::Answer) continue;
      line_.clear();
      return std::string(text);
    }
  }
  return std::nullopt;
}

std::optional<ModuleSymbols> ChildSymbolizer::resolve(const SymbolRequest& request) {
  const auto deadline = std::chrono::steady_clock::now() + 10min;
  const auto is_late = [&] { return std::chrono::steady_clock::now() > deadline; };
  try {
    std::unique_ptr<platform::HelperProcess> child = take_prepared(request.module);
    if (!child) child = start_child();
    const auto answer = ask(*child, SymbolMessage::Resolve, request, [&] { return interrupted_() || is_late(); });
    if (!answer && is_late()) throw Error("its symbols were still being read after ten minutes");
    if (!answer) return std::nullopt;
    ByteReader symbols(*answer);
    return store::decode_symbols(symbols);
  } catch (const Error& error) {
    return ModuleSymbols{
        .tried = {{request.module.path, error.what()}},
        .advice = "its binary or debug file is corrupt or too large: replace it, then run `prof symbols --update`"};
  }
}

}  // namespace prof::cli
