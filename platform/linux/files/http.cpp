#include "platform/http.h"

#include <curl/curl.h>
#include <dlfcn.h>
#include <elfutils/debuginfod.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <memory>

#include "platform/linux/descriptor.h"

namespace prof::platform {
namespace {

// The function of that name, with the type that its header gives it.
#define PROF_IMPORT(library, name) reinterpret_cast<decltype(&(name))>(dlsym(library, #name))

constexpr const char* debuginfod_library = "libdebuginfod.so.1";

Unreachable silence() { return Unreachable("the server could not be reached: it timed out", "", ErrorKind::Timeout); }

// libdebuginfod's own limit is on a slow transfer, and does not cover a connection that is never made.
struct Lookup {
  const Progress& progress;
  std::chrono::steady_clock::time_point deadline;
  bool has_timed_out = false;

  static int on_progress(debuginfod_client* client, long done, long all) {
    static void* const library = dlopen(debuginfod_library, RTLD_LAZY);
    Lookup& lookup = *static_cast<Lookup*>(PROF_IMPORT(library, debuginfod_get_user_data)(client));
    // It has a URL once a server has begun to send the file.
    if (PROF_IMPORT(library, debuginfod_get_url)(client))
      return lookup.progress(std::max(done, 0L), std::max(all, 0L)) ? 0 : 1;
    lookup.has_timed_out = std::chrono::steady_clock::now() > lookup.deadline;
    return lookup.has_timed_out ? 1 : 0;
  }
};

struct Transfer {
  CURL* handle;
  decltype(&curl_easy_getinfo) get_info;
  const ReceiveBody& receive;
  std::exception_ptr failure;

  long status() const {
    long code = 0;
    get_info(handle, CURLINFO_RESPONSE_CODE, &code);
    return code;
  }

  static std::size_t on_body(char* bytes, std::size_t /*one*/, std::size_t size, void* self) {
    Transfer& transfer = *static_cast<Transfer*>(self);
    try {
      if (transfer.status() != 200) throw http_refusal(transfer.status());
      curl_off_t whole = -1;
      transfer.get_info(transfer.handle, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &whole);
      transfer.receive({bytes, size}, whole < 0 ? std::nullopt : std::optional<std::uint64_t>(whole));
      return size;
    } catch (...) {
      transfer.failure = std::current_exception();
      return 0;
    }
  }
};

}  // namespace

void http_get(const std::string& url, std::chrono::seconds patience, const ReceiveBody& receive) {
  void* library = dlopen("libcurl.so.4", RTLD_LAZY);
  if (!library) library = dlopen("libcurl-gnutls.so.4", RTLD_LAZY);
  if (!library) throw Error("symbol servers need libcurl, which is not installed");
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle(PROF_IMPORT(library, curl_easy_init)(),
                                                                   PROF_IMPORT(library, curl_easy_cleanup));
  Transfer transfer{handle.get(), PROF_IMPORT(library, curl_easy_getinfo), receive};
  const auto set = [&, set_option = PROF_IMPORT(library, curl_easy_setopt)](CURLoption option, auto value) {
    set_option(handle.get(), option, value);
  };
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_USERAGENT, "prof");
  // These options' successors came in curl 7.85, and the machine's libcurl may be older than its headers were here.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  constexpr long web_protocols = CURLPROTO_HTTP | CURLPROTO_HTTPS;
  set(CURLOPT_PROTOCOLS, web_protocols);
  set(CURLOPT_REDIR_PROTOCOLS, url.starts_with("https") ? long{CURLPROTO_HTTPS} : web_protocols);
#pragma GCC diagnostic pop
  set(CURLOPT_FOLLOWLOCATION, 1L);
  set(CURLOPT_MAXREDIRS, long{most_redirects});
  set(CURLOPT_CONNECTTIMEOUT, long{patience.count()});
  set(CURLOPT_LOW_SPEED_TIME, long{patience.count()});
  set(CURLOPT_LOW_SPEED_LIMIT, 1024L);
  set(CURLOPT_WRITEFUNCTION, &Transfer::on_body);
  set(CURLOPT_WRITEDATA, &transfer);
  if (const char* authorities = std::getenv("SSL_CERT_FILE")) set(CURLOPT_CAINFO, authorities);

  const CURLcode result = PROF_IMPORT(library, curl_easy_perform)(handle.get());
  if (transfer.failure) std::rethrow_exception(transfer.failure);
  const std::string reason = PROF_IMPORT(library, curl_easy_strerror)(result);
  if (result == CURLE_TOO_MANY_REDIRECTS) throw Error("the server redirects without end");
  if (result == CURLE_OPERATION_TIMEDOUT) throw silence();
  if (result == CURLE_UNSUPPORTED_PROTOCOL && transfer.status() / 100 == 3 && url.starts_with("https"))
    throw Error("the server redirects away from HTTPS");
  if (result == CURLE_PEER_FAILED_VERIFICATION) {
    throw Unreachable("the server's certificate is not trusted, or is for another name",
                      "check the address, or set SSL_CERT_FILE to the certificate of its authority");
  }
  if (result != CURLE_OK && transfer.status() == 0) throw Unreachable("the server could not be reached: " + reason);
  if (result != CURLE_OK) throw Error("the download failed: " + reason);
  if (transfer.status() != 200) throw http_refusal(transfer.status());
}

std::string debuginfod_find(const std::string& servers, const std::string& build_id, std::chrono::seconds patience,
                            const Progress& progress) {
  void* library = dlopen(debuginfod_library, RTLD_LAZY);
  // The newest of the functions that are used here came in elfutils 0.179.
  if (!library || !PROF_IMPORT(library, debuginfod_get_url)) return {};
  // It takes its settings only from the environment. Its own would wait four and a half minutes for a stalled transfer.
  setenv("DEBUGINFOD_URLS", servers.c_str(), 1);
  setenv("DEBUGINFOD_TIMEOUT", std::to_string(patience.count()).c_str(), 0);
  setenv("DEBUGINFOD_RETRY_LIMIT", "0", 0);
  const std::unique_ptr<debuginfod_client, decltype(&debuginfod_end)> client(PROF_IMPORT(library, debuginfod_begin)(),
                                                                             PROF_IMPORT(library, debuginfod_end));
  if (!client) return {};

  Lookup lookup{progress, std::chrono::steady_clock::now() + patience};
  PROF_IMPORT(library, debuginfod_set_user_data)(client.get(), &lookup);
  PROF_IMPORT(library, debuginfod_set_progressfn)(client.get(), &Lookup::on_progress);
  char* found = nullptr;
  const int result = PROF_IMPORT(library, debuginfod_find_debuginfo)(
      client.get(), reinterpret_cast<const unsigned char*>(build_id.c_str()), 0, &found);
  const Descriptor file(result);
  const std::unique_ptr<char, decltype(&std::free)> path(found, &std::free);
  if (file) return found;
  if (lookup.has_timed_out || result == -ETIME) throw silence();
  // libdebuginfod gives this for most failures, and remembers them.
  if (result == -ENOENT)
    throw Error("no server gave it, now or when last asked; --symbol-path URL asks again, and says why");
  const std::string reason = std::strerror(-result);
  if (result == -ECONNREFUSED || result == -EHOSTUNREACH)
    throw Unreachable("the server could not be reached, or its certificate is not trusted",
                      "name it with --symbol-path, which says which");
  throw Error("the download failed: " + reason);
}

std::string user_cache_folder() {
  if (const char* cache = std::getenv("XDG_CACHE_HOME"); cache && *cache == '/') return cache;
  const char* home = std::getenv("HOME");
  if (!home || *home != '/') throw Error("there is no folder for downloads: set HOME or XDG_CACHE_HOME");
  return std::string(home) + "/.cache";
}

}  // namespace prof::platform
