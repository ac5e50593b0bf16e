#include "symbolize/locate/debuginfod_servers.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Process.h>

#include <algorithm>
#include <array>

namespace prof {
namespace {

std::vector<std::string> urls_in(llvm::StringRef text) {
  llvm::SmallVector<llvm::StringRef> words;
  llvm::SplitString(text, words);
  std::vector<std::string> urls;
  for (const llvm::StringRef word : words) urls.push_back(word.rtrim('/').str());
  return urls;
}

// For a variable that was set by hand, or passed into a container.
bool is_public(llvm::StringRef url) {
  constexpr std::array domains{".ubuntu.com",   ".debian.net",      ".fedoraproject.org",
                               ".centos.org",   ".opensuse.org",    ".archlinux.org",
                               ".elfutils.org", ".alpinelinux.org", ".voidlinux.org"};
  const llvm::StringRef host =
      url.split("://").second.take_until([](char letter) { return letter == '/' || letter == ':'; });
  return std::ranges::any_of(domains, [&](llvm::StringRef domain) { return host.ends_with_insensitive(domain); });
}

}  // namespace

DebuginfodServers::DebuginfodServers(std::string_view variable, std::string_view preset) {
  const std::vector<std::string> preset_urls = urls_in(preset);
  for (std::string& url : urls_in(variable)) {
    const bool is_preset = std::ranges::find(preset_urls, url) != preset_urls.end() || is_public(url);
    (is_preset ? distributions : users).push_back(std::move(url));
  }
}

DebuginfodServers DebuginfodServers::of_this_process() {
  std::string preset;
  std::error_code failure;
  for (llvm::sys::fs::directory_iterator file("/etc/debuginfod", failure), end; !failure && file != end;
       file.increment(failure)) {
    if (!file->path().ends_with(".urls")) continue;
    if (const auto text = llvm::MemoryBuffer::getFile(file->path())) preset += (*text)->getBuffer().str() + ' ';
  }
  return {llvm::sys::Process::GetEnv("DEBUGINFOD_URLS").value_or(""), preset};
}

}  // namespace prof
