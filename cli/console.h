#pragma once

#include <string_view>

#include "core/base/error.h"

// Results go to standard output, and everything else to standard error.
namespace prof::cli {

void print(std::string_view result);

// Each ends the line itself. Names from outside may be in the text: control codes are shown, not sent.
void print_status(std::string_view text);
void print_note(std::string_view text);
void print_warning(std::string_view text);
void print_error(const Error& error);

}  // namespace prof::cli
