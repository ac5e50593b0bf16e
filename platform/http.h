#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/error.h"

// Each system's way to the network. Its libraries are loaded only when one of these is called.
namespace prof::platform {

inline constexpr int most_redirects = 8;

// The server did not answer. The kind is Timeout if it was silent for as long as the caller would wait.
class Unreachable : public Error {
 public:
  using Error::Error;
};

// Given each piece of the body, and the whole size if the server told it. It may throw Error to give up.
using ReceiveBody = std::function<void(std::string_view, std::optional<std::uint64_t>)>;

// HTTP or HTTPS. Throws Error unless the answer is 200 and whole.
void http_get(const std::string& url, std::chrono::seconds patience, const ReceiveBody& receive);

// Given the bytes so far and in all, or 0 for that, it says whether to go on.
using Progress = std::function<bool(std::uint64_t, std::uint64_t)>;

// Through libdebuginfod and its cache. Empty where there is no such library.
std::string debuginfod_find(const std::string& servers, const std::string& build_id, std::chrono::seconds patience,
                            const Progress& progress);

std::string user_cache_folder();

inline Error http_refusal(long status) {
  return Error(status == 404 ? "the server does not have it"
                             : "the server answered with status " + std::to_string(status));
}

}  // namespace prof::platform
