#pragma once

#include <string>
#include <string_view>

namespace skerry::io {

/// The scheme of "scheme://...", in lower case, or nothing.
std::string scheme_of(std::string_view input);

/// A percent sign without two hexadecimal digits stands for itself.
std::string percent_decoded(std::string_view text);

/// Hides whatever may be a secret in the URL that `text` ends with; docs/cameras.md has the rules. Doing it again
/// changes nothing, and a name that an earlier release wrote becomes the present one.
std::string without_passwords(std::string text);

/// The same for a message about `url`, in which FFmpeg or a server may quote any URL, or a piece of that one.
std::string without_secrets_of(const std::string& url, std::string message);

}
