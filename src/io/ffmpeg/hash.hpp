#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace skerry::io {

/// In hexadecimal, of `text` followed by the file if one is named. `algorithm` is FFmpeg's name, such as "SHA256".
std::string hash_of(const char* algorithm, std::string_view text, const std::filesystem::path& file = {});

}
