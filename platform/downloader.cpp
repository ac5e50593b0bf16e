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

// Where libdebuginfod writes.
std::string debuginfod_cache_folder() {
  const char* chosen = std::getenv("DEBUGINFOD_CACHE_PATH");
  return chosen ? chosen : user_cache_folder() + "/debuginfod_client";
}

}  // namespace

std::string Downloader::cache_folder() const { return user_cache_folder() + "/prof/symbols"; }

void Downloader::ask(const std::string& server, const std::function<void()>& request) {
  if (unreachable_.contains(server))
    throw Error("the server could not be reached a moment ago, so it was not asked again");
  try {
    request();
  } catch (const Unreachable&) {
    unreachable_.insert(server);
    observer_.on_unreachable(server);
    throw;
  } catch (const std::system_error& failure) {
    throw Error("it could not be written to the cache: " + failure.code().message());
  }
}

bool Downloader::report_progress(std::string_view name, std::uint64_t done, std::uint64_t all) {
  std::string line =
      fmt::format("downloading {}: {}{} MB", name, done >> 20, all > 0 ? fmt::format(" of {}", all >> 20) : "");
  if (line != last_progress_) observer_.on_progress(last_progress_ = std::move(line));
  return all <= 4 * gibibyte && done <= (all > 0 ? 4 : 1) * gibibyte;
}

void Downloader::download(const std::string& server, const std::string& file, const std::string& destination) {
  ask(server, [&] {
    const std::string folder(folder_of(destination));
    refuse_planted_links(folder);
    std::filesystem::create_directories(to_native_path(folder));
    const std::unique_ptr<ByteSink> out = create_file(destination, Access::Usual);
    std::uint64_t done = 0;
    http_get(server + '/' + url_encoded(file), [&](std::string_view bytes, std::optional<std::uint64_t> all) {
      if (done == 0 && !can_start_debug_file(bytes))
        throw Error("the server answered with something that is no debug file, such as a web page");
      done += bytes.size();
      if (!report_progress(file_name_of(file), done, all.value_or(0)))
        throw Error("the server's answer is too large, or has no end");
      out->write(bytes);
    });
  });
}

std::string Downloader::ask_debuginfod(const std::string& servers, const std::string& build_id) {
  std::string path;
  ask(servers, [&] {
    refuse_planted_links(debuginfod_cache_folder() + '/' + build_id);
    path = debuginfod_find(build_id,
                           [&](std::uint64_t done, std::uint64_t all) { return report_progress(build_id, done, all); });
  });
  return path;
}

}  // namespace prof::platform
