#pragma once

#include <string>
#include <string_view>

namespace skerry::io {

/// The scheme of "scheme://...", in lower case, or nothing.
std::string scheme_of(std::string_view input);

/// Puts *** for the passwords of any URL in `text`: the one before the host, and parameters such as `password=`.
std::string without_passwords(std::string text);

}
