// Telling whether a file is the one that was asked for.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace skerry::io::hub {

/// Whether it is a SHA-1 or a SHA-256 in hexadecimal.
bool is_hash(std::string_view text);
std::string sha1_of_text(std::string_view text);
std::string sha256_of_file(const std::filesystem::path& file);
/// The hub names a large file by its SHA-256, and a small one by Git's SHA-1. Some mirrors give a plain SHA-1.
bool has_hash(const std::filesystem::path& file, const std::string& hash);

/// A proxy, or the login page of a network, sends one with the status 200.
bool is_web_page(const std::filesystem::path& file);

}  // namespace skerry::io::hub
