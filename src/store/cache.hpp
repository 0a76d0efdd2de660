#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "store/blob.hpp"

/// What is slow to make, kept in the user's cache folder: one archive for each key. A key must name all that its bytes
/// depend on, but for the build of Skerry, which is added here. Whatever fails on the disk is a miss.
namespace skerry::store::cache {

/// The largest entry that is kept, which is 0 if the cache is switched off.
std::uint64_t largest_entry();

std::optional<std::string> find(const std::string& key);
void keep(const std::string& key, const Blob& bytes);

/// A folder in which a library keeps files of its own for this key, or an empty path if there can be none.
std::filesystem::path folder_for(const std::string& key);

}  // namespace skerry::store::cache
