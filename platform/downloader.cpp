#include "platform/downloader.h"

#include <fmt/core.h>

#include <cctype>
#include <cstdlib>
#include <system_error>

#include "core/base/text/file_name.h"
#include "core/base/text/path.h"
#include "platform/http.h"
#include "platform/planted_links.h"
#include "platform/writable_file.h"

namespace prof::platform {
namespace {

constexpr std::uint64_t gibibyte = 1 << 30;

std::string url_encoded(std::string_view path) {
  std::string text;
  for (const char letter : path) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool is_plain = std::isalnum(byte) || std::string_view("/-._~").find(letter) != std::string_view::npos;
    text += is_plain ? std::string(1, letter) : fmt::format("%{:02X}", byte);
  }
  return text;
}

bool can_start_debug_file(std::string_view start) {
  const auto can_be = [&](std::string_view magic) { return start.starts_with(magic.substr(0, start.size())); };
  return can_be("\177ELF") || can_be("Microsoft C/C++") || can_be("BSJB");
}

std::chrono::seconds longest_silence(Patience patience, std::chrono::seconds usual) {
  return patience == Patience::Little ? std::chrono::seconds(3) : usual;
}

}  // namespace

std::string Downloader::cache_folder() const { return user_cache_folder() + "/prof/symbols"; }

// Where libdebuginfod writes.
std::string Downloader::debuginfod_cache_folder() const {
  const char* chosen = std::getenv("DEBUGINFOD_CACHE_PATH");
  return chosen ? chosen : user_cache_folder() + "/debuginfod_client";
}

void Downloader::ask(const std::string& server, Patience patience, const std::function<void()>& request) {
  const std::string ask_again = ", then run `prof symbols --update`, with any --symbol-path as before";
  const std::string try_later = "check the address and the network" + ask_again;
  if (unreachable_.contains(server))
    throw Error("the server could not be reached a moment ago, so it was not asked again", try_later);
  try {
    request();
  } catch (const Unreachable& error) {
    // A server can take long to unpack one file, and answer at once for the next.
    const std::string slow_once = "slow once: " + server;
    const bool gets_another_try =
        error.kind() == ErrorKind::Timeout && patience == Patience::Usual && !unreachable_.contains(slow_once);
    observer_.on_unreachable(*unreachable_.insert(gets_another_try ? slow_once : server).first);
    if (!error.hint().empty()) throw Error(error.what(), error.hint() + ask_again);
    throw Error(error.what(), patience == Patience::Little ? "`prof symbols --update` waits longer" : try_later);
  } catch (const std::system_error& failure) {
    throw Error("it could not be written to the cache: " + failure.code().message(),
                fmt::format("make room there, or name another cache with --symbol-path \"srv*DIR*{}\"", server));
  }
}

bool Downloader::report_progress(std::string_view name, std::uint64_t done, std::uint64_t all) {
  std::string line =
      fmt::format("downloading {}: {}{} MB", name, done >> 20, all > 0 ? fmt::format(" of {}", all >> 20) : "");
  if (line != last_progress_) observer_.on_progress(last_progress_ = std::move(line));
  return all <= 4 * gibibyte && done <= (all > 0 ? 4 : 1) * gibibyte;
}

void Downloader::download(const std::string& server, const std::string& file, const std::string& destination,
                          Patience patience) {
  ask(server, patience, [&] {
    const std::string folder(folder_of(destination));
    refuse_planted_links(folder);
    std::filesystem::create_directories(to_native_path(folder));
    const std::unique_ptr<ByteSink> out = create_file(destination, Access::Usual);
    std::uint64_t done = 0;
    http_get(server + '/' + url_encoded(file), longest_silence(patience, std::chrono::seconds(10)),
             [&](std::string_view bytes, std::optional<std::uint64_t> all) {
               if (done == 0 && !can_start_debug_file(bytes))
                 throw Error("the server answered with something that is no debug file, such as a web page");
               done += bytes.size();
               if (!report_progress(file_name_of(file), done, all.value_or(0)))
                 throw Error("the server's answer is too large, or has no end");
               out->write(bytes);
             });
  });
}

std::string Downloader::ask_debuginfod(const std::string& servers, const std::string& build_id, Patience patience) {
  std::string path;
  ask(servers, patience, [&] {
    refuse_planted_links(debuginfod_cache_folder() + '/' + build_id);
    // Such a server may have to unpack a whole package first.
    path = debuginfod_find(servers, build_id, longest_silence(patience, std::chrono::seconds(30)),
                           [&](std::uint64_t done, std::uint64_t all) { return report_progress(build_id, done, all); });
  });
  return path;
}

}  // namespace prof::platform
