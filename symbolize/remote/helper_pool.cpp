#include "symbolize/remote/helper_pool.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/store/symbol_records.h"

namespace prof::remote {
namespace {

// Only a reader that hangs should meet this limit, so it allows for downloading a debug file of gigabytes.
constexpr std::chrono::minutes longest_resolve{10};

Error too_slow() {
  return Error("its symbols were still being read after ten minutes",
               "copy its debug file to a local folder, then run `prof symbols --update --symbol-path DIR`",
               ErrorKind::Timeout);
}

// A helper ended before it had answered.
class ReaderEnded : public Error {
 public:
  using Error::Error;
};

ReaderEnded ending_of(HelperProcess& helper) {
  const std::string cause = "the reader of its symbols " + helper.ending();
  return ReaderEnded(cause, helper.was_killed()
                                ? "memory has probably run out: free some, then run `prof symbols --update`"
                                : "its debug file is damaged, or needs over 8 GiB to read: replace it, then "
                                  "run `prof symbols --update`");
}

void add_failure(ModuleSymbols& symbols, const Module& module, const Error& error) {
  const FailedAttempt attempt{module.path, error.what()};
  if (std::ranges::find(symbols.tried, attempt) == symbols.tried.end())
    symbols.tried.insert(symbols.tried.begin(), attempt);
  symbols.advice =
      fmt::format("{}; {}", error.what(), error.hint().empty() ? "`prof symbols --update` tries again" : error.hint());
}

// A linker cannot replace a PDB that is open, so holding one would stop the user from rebuilding during the recording.
// A perf map is still growing, so what was read early would be out of date.
bool can_be_read_early(const Module& module) {
  return module.kind() == ModuleKind::Elf || module.kind() == ModuleKind::Kernel;
}

}  // namespace

HelperPool::~HelperPool() {
  {
    const std::lock_guard lock(mutex_);
    is_ending_ = true;
  }
  changed_.notify_all();
  if (preparer_.joinable()) preparer_.join();
}

void HelperPool::prepare(SymbolRequest request) {
  if (!can_be_read_early(request.module)) return;
  const std::lock_guard lock(mutex_);
  auto entry = find_prepared(request.module);
  if (entry == prepared_.end()) {
    if (prepared_.size() == options_.most_prepared) return;
    entry = prepared_.emplace(entry);
  }
  if (entry->request == request) return;
  entry->request = std::move(request);
  entry->is_pending = true;
  if (!preparer_.joinable()) preparer_ = std::thread([this] { prepare_in_turn(); });
  changed_.notify_all();
}

// On Linux a helper is killed when the thread that started it ends, so this thread lives as long as the pool.
void HelperPool::prepare_in_turn() {
  std::unique_lock lock(mutex_);
  while (!is_ending_) {
    const auto next = std::ranges::find_if(prepared_, &Prepared::is_pending);
    if (is_resolving_ || next == prepared_.end()) {
      changed_.wait(lock);
      continue;
    }
    // It goes to the back, so that a module that keeps getting new addresses does not starve the others.
    prepared_.splice(prepared_.end(), prepared_, next);
    next->is_pending = false;
    next->is_busy = true;
    const SymbolRequest request = next->request;
    std::unique_ptr<HelperProcess> helper = std::move(next->helper);

    lock.unlock();
    helper = prepare_in(std::move(helper), request);
    lock.lock();

    next->helper = std::move(helper);
    next->is_busy = false;
    changed_.notify_all();
  }
}

// Starts a helper if it is given none. Returns the helper once it has answered, or null if it did not.
std::unique_ptr<HelperProcess> HelperPool::prepare_in(std::unique_ptr<HelperProcess> helper,
                                                      const SymbolRequest& request) {
  try {
    if (!helper) helper = options_.start_helper();
    const TimePoint start = time_.now();
    const auto is_starved = [&] { return !was_starved_ && time_.now() - start > options_.patience_when_idle; };
    const MessageKind kind = was_starved_ ? MessageKind::PrepareSlowly : MessageKind::Prepare;
    if (ask(*helper, kind, request, [&] { return is_ending_ || is_starved(); })) return helper;
    if (is_ending_) return nullptr;
    // Only root may raise a thread's priority, so another helper starts afresh.
    was_starved_ = true;
    helper.reset();
    return prepare_in(nullptr, request);
  } catch (const Error&) {
    return nullptr;  // resolve() will meet the same failure, and report it
  }
}

std::list<HelperPool::Prepared>::iterator HelperPool::find_prepared(const Module& module) {
  return std::ranges::find_if(prepared_, [&](const Prepared& entry) { return entry.request.module == module; });
}

std::unique_ptr<HelperProcess> HelperPool::take_prepared(const Module& module) {
  std::unique_lock lock(mutex_);
  is_resolving_ = true;
  const auto entry = find_prepared(module);
  if (entry == prepared_.end()) return nullptr;
  changed_.wait_for(lock, options_.wait_for_prepared, [&] { return !entry->is_busy; });
  return std::move(entry->helper);
}

std::optional<std::string> HelperPool::ask(HelperProcess& helper, MessageKind kind, const SymbolRequest& request,
                                           const std::function<bool()>& gives_up) {
  std::string question;
  {
    const std::lock_guard lock(mutex_);
    for (const std::string& server : unreachable_servers_) question += encode(MessageKind::UnreachableServer, server);
  }
  ByteWriter body;
  store::encode(body, request);
  helper.send(question + encode(kind, body.data()));

  std::string received;
  while (!gives_up()) {
    if (!helper.receive(received)) throw ending_of(helper);
    while (std::optional<Message> message = take_message(received)) {
      const std::lock_guard lock(mutex_);
      if (message->kind == MessageKind::Progress) {
        observer_.on_progress(message->body);
      } else if (message->kind == MessageKind::UnreachableServer) {
        unreachable_servers_.insert(std::move(message->body));
      } else if (message->kind == MessageKind::Answer) {
        observer_.on_answer();
        return std::move(message->body);
      }
    }
  }
  return std::nullopt;
}

std::optional<ModuleSymbols> HelperPool::resolve(const SymbolRequest& request) {
  const TimePoint deadline = time_.now() + longest_resolve;
  const auto is_late = [&] { return time_.now() > deadline; };
  try {
    std::unique_ptr<HelperProcess> helper = take_prepared(request.module);
    if (!helper) helper = options_.start_helper();
    const std::optional<std::string> answer =
        ask(*helper, MessageKind::Resolve, request, [&] { return options_.interrupted() || is_late(); });
    if (!answer && is_late()) throw too_slow();
    if (!answer) return std::nullopt;
    ByteReader symbols(*answer);
    return store::decode_symbols(symbols);
  } catch (const ReaderEnded& error) {
    SymbolRequest shallower = request;
    shallower.depth = static_cast<ReadingDepth>(number(request.depth) + 1);
    std::optional<ModuleSymbols> symbols =
        request.depth == ReadingDepth::Exports ? ModuleSymbols{} : resolve(shallower);
    if (symbols) add_failure(*symbols, request.module, error);
    return symbols;
  } catch (const Error& error) {
    ModuleSymbols symbols;
    add_failure(symbols, request.module, error);
    return symbols;
  }
}

}  // namespace prof::remote
