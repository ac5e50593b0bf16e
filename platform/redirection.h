#pragma once

namespace prof::platform {

// Whether a common shell of this system decodes what it pipes or redirects as text. Windows PowerShell 5.1 does.
bool shells_may_reencode_output();

}  // namespace prof::platform
