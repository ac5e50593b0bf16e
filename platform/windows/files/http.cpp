#include "platform/http.h"

#include <windows.h>

#include <winhttp.h>

#include <array>
#include <memory>

#include "platform/windows/win32.h"

namespace prof::platform {
namespace {

// The function of that name, with the type that its header gives it.
#define PROF_WINHTTP(name) find_function<decltype(name)>(L"winhttp.dll", #name)

using Internet = std::unique_ptr<void, decltype(&WinHttpCloseHandle)>;

Internet owned(HINTERNET handle) {
  if (!handle) throw Error("the download could not start: " + error_text(GetLastError()));
  return {handle, PROF_WINHTTP(WinHttpCloseHandle)};
}

std::optional<std::uint64_t> header_number(const Internet& request, DWORD header) {
  std::array<wchar_t, 32> text{};
  DWORD size = sizeof text;
  if (!PROF_WINHTTP(WinHttpQueryHeaders)(request.get(), header, nullptr, text.data(), &size, nullptr))
    return std::nullopt;
  return std::wcstoull(text.data(), nullptr, 10);
}

// Wine passes on the socket's own error.
bool is_timeout(DWORD reason) { return reason == ERROR_WINHTTP_TIMEOUT || reason == WSAETIMEDOUT; }

[[noreturn]] void throw_failure(DWORD reason) {
  const std::string code = " (error " + std::to_string(reason) + ")";
  if (reason == ERROR_WINHTTP_SECURE_FAILURE || reason == ERROR_WINHTTP_SECURE_CHANNEL_ERROR) {
    throw Unreachable("no secure connection to the server could be made" + code,
                      "check that it serves HTTPS, with a certificate that Windows trusts");
  }
  const char* what = is_timeout(reason)                                ? "it timed out"
                     : reason == ERROR_WINHTTP_INVALID_SERVER_RESPONSE ? "it gave no HTTP answer"
                     : reason == ERROR_WINHTTP_NAME_NOT_RESOLVED       ? "its name is not known"
                                                                       : "no connection";
  throw Unreachable(std::string("the server could not be reached: ") + what + code, "",
                    is_timeout(reason) ? ErrorKind::Timeout : ErrorKind::Other);
}

void get(const std::string& url, int patience_ms, const ReceiveBody& receive, int redirects) {
  if (!PROF_WINHTTP(WinHttpOpen)) throw Error("symbol servers need winhttp.dll, which this Windows lacks");
  const std::wstring address = widen(url);
  URL_COMPONENTS parts{sizeof parts};
  parts.dwHostNameLength = parts.dwUrlPathLength = static_cast<DWORD>(-1);
  if (!PROF_WINHTTP(WinHttpCrackUrl)(address.c_str(), 0, 0, &parts))
    throw Error(redirects == 0 ? "it is not a valid URL"
                               : "the server redirects to '" + url + "', which is not a whole URL");

  const auto open = PROF_WINHTTP(WinHttpOpen);
  const Internet session = owned(open(L"prof", WINHTTP_ACCESS_TYPE_AUTOMATIC_PROXY, nullptr, nullptr, 0));
  PROF_WINHTTP(WinHttpSetTimeouts)(session.get(), patience_ms, patience_ms, patience_ms, patience_ms);
  const Internet connection = owned(PROF_WINHTTP(WinHttpConnect)(
      session.get(), std::wstring(parts.lpszHostName, parts.dwHostNameLength).c_str(), parts.nPort, 0));
  const DWORD flags = WINHTTP_FLAG_ESCAPE_DISABLE | (parts.nScheme == INTERNET_SCHEME_HTTPS ? WINHTTP_FLAG_SECURE : 0);
  const Internet request = owned(
      PROF_WINHTTP(WinHttpOpenRequest)(connection.get(), L"GET", parts.lpszUrlPath, nullptr, nullptr, nullptr, flags));
  const auto set = [&](DWORD option, DWORD value) {
    PROF_WINHTTP(WinHttpSetOption)(request.get(), option, &value, sizeof value);
  };
  set(WINHTTP_OPTION_RECEIVE_RESPONSE_TIMEOUT, patience_ms);
  set(WINHTTP_OPTION_DISABLE_FEATURE, WINHTTP_DISABLE_REDIRECTS);  // not every WinHTTP bounds them

  const auto send = PROF_WINHTTP(WinHttpSendRequest);
  const auto await = PROF_WINHTTP(WinHttpReceiveResponse);
  if (!send(request.get(), nullptr, 0, nullptr, 0, 0, 0) || !await(request.get(), nullptr))
    throw_failure(GetLastError());
  const auto status = static_cast<long>(header_number(request, WINHTTP_QUERY_STATUS_CODE).value_or(0));
  std::wstring location(8192, L'\0');
  if (DWORD size = 16384;
      status / 100 == 3 && PROF_WINHTTP(WinHttpQueryHeaders)(request.get(), WINHTTP_QUERY_LOCATION, nullptr,
                                                             location.data(), &size, nullptr)) {
    location.resize(size / 2);
    if (location.starts_with(L'/')) location.insert(0, address, 0, parts.lpszUrlPath - address.c_str());
    if (redirects == most_redirects) throw Error("the server redirects without end");
    if (url.starts_with("https") && !location.starts_with(L"https"))
      throw Error("the server redirects away from HTTPS");
    get(narrow(location), patience_ms, receive, redirects + 1);
    return;
  }
  if (status != 200) throw http_refusal(status);

  const std::optional<std::uint64_t> whole = header_number(request, WINHTTP_QUERY_CONTENT_LENGTH);
  const auto read = PROF_WINHTTP(WinHttpReadData);
  std::string block(1 << 16, '\0');
  std::uint64_t done = 0;
  for (DWORD size = 1; size > 0; done += size) {
    if (!read(request.get(), block.data(), static_cast<DWORD>(block.size()), &size)) {
      const DWORD reason = GetLastError();
      if (is_timeout(reason)) throw_failure(reason);
      throw Error("the download failed with error " + std::to_string(reason));
    }
    if (size > 0) receive({block.data(), size}, whole);
  }
  if (whole && done != *whole) throw Error("the download was cut short");
}

}  // namespace

void http_get(const std::string& url, std::chrono::seconds patience, const ReceiveBody& receive) {
  get(url, static_cast<int>(std::chrono::milliseconds(patience).count()), receive, 0);
}

std::string debuginfod_find(const std::string& /*servers*/, const std::string& /*build_id*/,
                            std::chrono::seconds /*patience*/, const Progress& /*progress*/) {
  return {};
}

std::string user_cache_folder() {
  const wchar_t* folder = _wgetenv(L"LOCALAPPDATA");
  if (!folder) throw Error("there is no folder for downloads: set LOCALAPPDATA");
  return narrow(folder);
}

}  // namespace prof::platform
