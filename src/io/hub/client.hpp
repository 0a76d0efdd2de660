// Requests to the hub, with its token, time limits and retries.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace skerry::io::hub {

/// What the server says of a file. A plain web server that stands in for the hub says little or none of it.
struct RemoteFile {
  std::string url;
  /// Letters and digits only.
  std::string commit;
  /// See `has_hash`.
  std::string hash;
  /// The ETag of the server that holds the bytes.
  std::string version;
  std::optional<std::uint64_t> size;
};

enum class Retry : std::uint8_t { no, yes };

/// Gives nothing if the hub says that it has no such file. Of another server, only `download` finds that out.
std::optional<RemoteFile> describe(const std::string& url, Retry retry);

/// Leaves the file at `partial`, checked against all that is known of it. It resumes after any bytes that are there,
/// if a hash can vouch for them. Gives false if the hub has no such file.
bool download(RemoteFile remote, const std::filesystem::path& partial);

}  // namespace skerry::io::hub
