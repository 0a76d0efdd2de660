// The environment variables of `huggingface_hub`, read as it reads them.
#pragma once

#include <filesystem>
#include <string>

namespace skerry::io::hub {

/// Without the spaces and line ends that copying leaves. Empty if it is not set.
std::string variable(const char* name);
/// Whether it is 1, ON, YES or TRUE, in any case.
bool is_on(const char* name);

/// Without a slash at its end.
std::string endpoint();
bool is_offline();
/// Empty if none is to be sent.
std::string token();
/// A file of certificate authorities that takes the place of the system's, or nothing.
std::string authorities_file();
/// In seconds. It grows with each retry, since a mirror may be silent while it fetches the file itself.
long timeout(const char* name, int retries);

/// The cache that `huggingface_hub` uses. Empty for a user without a home.
std::filesystem::path shared_cache();
/// Whether one of the hub's own variables names that folder.
bool shared_cache_is_named();

}  // namespace skerry::io::hub
