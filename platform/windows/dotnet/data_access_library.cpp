#include "platform/windows/dotnet/data_access_library.h"

#include <fmt/core.h>
#include <softpub.h>

#include <algorithm>
#include <array>

#include "core/base/error.h"
#include "core/base/text/file_name.h"
#include "core/base/text/letters.h"
#include "platform/windows/processes/security.h"

namespace prof::platform {
namespace {

// Microsoft's roots also sign other companies' drivers, under other names than these.
bool is_microsofts_own(const CRYPT_PROVIDER_SGNR& signer) {
  std::array<wchar_t, 128> name{};
  CertGetNameStringW(signer.pasCertChain[0].pCert, CERT_NAME_SIMPLE_DISPLAY_TYPE, 0, nullptr, name.data(), name.size());
  constexpr std::array<std::wstring_view, 4> names{L".NET", L".NET DAC", L"Microsoft Corporation",
                                                   L"Microsoft Windows"};
  if (std::ranges::find(names, name.data()) == names.end()) return false;

  constexpr DWORD application_root = 0x20000;  // MICROSOFT_ROOT_CERT_CHAIN_POLICY_CHECK_APPLICATION_ROOT_FLAG
  return std::ranges::any_of(std::array<DWORD, 2>{0, application_root}, [&](DWORD flags) {
    CERT_CHAIN_POLICY_PARA policy{.cbSize = sizeof policy, .dwFlags = flags};
    CERT_CHAIN_POLICY_STATUS status{.cbSize = sizeof status};
    return CertVerifyCertificateChainPolicy(CERT_CHAIN_POLICY_MICROSOFT_ROOT, signer.pChainContext, &policy, &status) &&
           status.dwError == 0;
  });
}

bool is_signed_by_microsoft(const Handle& file, const std::wstring& path) {
  const auto data_of =
      find_function<CRYPT_PROVIDER_DATA * WINAPI(HANDLE)>(L"wintrust.dll", "WTHelperProvDataFromStateData");
  const auto verify = find_function<LONG WINAPI(HWND, GUID*, void*)>(L"wintrust.dll", "WinVerifyTrust");
  if (!data_of || !verify) return false;

  WINTRUST_FILE_INFO subject{.cbStruct = sizeof subject, .pcwszFilePath = path.c_str(), .hFile = file.get()};
  WINTRUST_DATA request{.cbStruct = sizeof request,
                        .dwUIChoice = WTD_UI_NONE,
                        .fdwRevocationChecks = WTD_REVOKE_NONE,
                        .dwUnionChoice = WTD_CHOICE_FILE,
                        .pFile = &subject,
                        .dwStateAction = WTD_STATEACTION_VERIFY,
                        .dwProvFlags = WTD_CACHE_ONLY_URL_RETRIEVAL};
  GUID action = WINTRUST_ACTION_GENERIC_VERIFY_V2;
  const CRYPT_PROVIDER_DATA* data = verify(nullptr, &action, &request) == 0 ? data_of(request.hWVTStateData) : nullptr;
  const bool is_signed =
      data && data->csSigners > 0 && data->pasSigners[0].csCertChain > 0 && is_microsofts_own(data->pasSigners[0]);
  request.dwStateAction = WTD_STATEACTION_CLOSE;
  verify(nullptr, &action, &request);
  return is_signed;
}

std::string version_of(const std::wstring& path) {
  std::string block(GetFileVersionInfoSizeW(path.c_str(), nullptr), '\0');
  VS_FIXEDFILEINFO* fixed = nullptr;
  UINT size = 0;
  if (block.empty() || !GetFileVersionInfoW(path.c_str(), 0, static_cast<DWORD>(block.size()), block.data()) ||
      !VerQueryValueW(block.data(), L"\\", reinterpret_cast<void**>(&fixed), &size) || size < sizeof *fixed)
    return {};
  return fmt::format("{}.{}.{}.{}", HIWORD(fixed->dwFileVersionMS), LOWORD(fixed->dwFileVersionMS),
                     HIWORD(fixed->dwFileVersionLS), LOWORD(fixed->dwFileVersionLS));
}

}  // namespace

HMODULE load_data_access_library(const RemoteProcess& target, const std::string& runtime_path) {
  const std::string runtime_name = lower_case(file_name_of(runtime_path));
  const bool is_single_file = runtime_name.ends_with(".exe");
  const std::string path =
      std::string(folder_of(runtime_path)) + (runtime_name == "clr.dll" ? "mscordacwks.dll" : "mscordaccore.dll");
  const char* replace = "put the one from the same version of .NET there";

  // While it is open like this, neither it nor a folder above it can be changed, and its final path has no links.
  const Handle file(
      CreateFileW(widen(path).c_str(), GENERIC_READ, FILE_SHARE_READ, nullptr, OPEN_EXISTING, 0, nullptr));
  if (!file) {
    throw Error(fmt::format("{}cannot open {}: {}", is_single_file ? "it is a single-file application, and prof " : "",
                            path, error_text(GetLastError())),
                replace);
  }
  std::wstring final_path(longest_path, L'\0');
  final_path.resize(GetFinalPathNameByHandleW(file.get(), final_path.data(), longest_path, 0));

  // A server could give the check other bytes than it gives the loader.
  const bool is_remote = final_path.starts_with(LR"(\\?\UNC\)");
  if (has_more_rights(rights_of(GetCurrentProcess()), rights_of(target.handle())) &&
      (is_remote || !is_signed_by_microsoft(file, final_path))) {
    throw Error(
        fmt::format("{} is not a local file that Microsoft has signed, and prof has more rights than the process",
                    path),
        "run prof as that process's user, and no more elevated than it");
  }
  // A single-file application has its own version, and there the library checks the match itself.
  const std::string own = version_of(final_path);
  const std::string wanted = is_single_file ? own : version_of(widen(runtime_path));
  if (!own.empty() && !wanted.empty() && own != wanted)
    throw Error(fmt::format("{} is of version {}, and the runtime of {}", path, own, wanted), replace);

  const HMODULE library = LoadLibraryExW(final_path.c_str(), nullptr, LOAD_LIBRARY_SEARCH_SYSTEM32);
  if (!library) throw Error(fmt::format("cannot load {}: {}", path, error_text(GetLastError())), replace);
  return library;
}

}  // namespace prof::platform
