#include "io/hub/client.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <chrono>
#include <cstring>
#include <thread>
#include <utility>

#include "core/fail.hpp"
#include "core/notes.hpp"
#include "io/http_request.hpp"
#include "io/hub/contents.hpp"
#include "io/hub/environment.hpp"
#include "platform/write_signals.hpp"

namespace skerry::io::hub {
namespace {

namespace fs = std::filesystem;

std::optional<std::uint64_t> number_at_start(std::string_view text) {
  std::uint64_t number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc()) return std::nullopt;
  return number;
}

/// One exchange with the hub, and with the servers that it redirects to.
class Request : public CurlRequest {
 public:
  Request(const std::string& url, long timeout_seconds) : CurlRequest(url) {
    set(CURLOPT_FOLLOWLOCATION, 1L);
    set(CURLOPT_MAXREDIRS, 10L);
    set(CURLOPT_FAILONERROR, 1L);
    set(CURLOPT_CONNECTTIMEOUT, timeout_seconds);
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, timeout_seconds);
    // libcurl keeps the token from any other host, port or scheme that the hub redirects to.
    if (const std::string secret = token(); !secret.empty()) {
      set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
      set(CURLOPT_XOAUTH2_BEARER, secret.c_str());
    }
  }

  /// The seconds that the server asks for. The hub's own header reads `"resolvers";r=0;t=55`.
  std::optional<std::uint64_t> wait_asked() const {
    const std::string limit = header("RateLimit");
    if (const std::size_t at = limit.find("r=0;t="); status() == 429 && at != std::string::npos)
      return number_at_start(limit.substr(at + std::strlen("r=0;t=")));
    return retry_after();
  }
};

/// How often a request that failed so is made again.
int retries_for(const Request& request) {
  constexpr int usual = 5;
  switch (request.outcome()) {
    case CURLE_HTTP_RETURNED_ERROR:
      return std::ranges::count(std::array{408, 429, 500, 502, 503, 504}, request.status()) > 0 ? usual : 0;
    // Whoever has no network should soon be told.
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_OPERATION_TIMEDOUT:
      return 2;
    case CURLE_PARTIAL_FILE:
    case CURLE_GOT_NOTHING:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
      return usual;
    default:
      return 0;
  }
}

[[noreturn]] void give_up(const Request& request) {
  const long status = request.status();
  if (status == 401 || status == 403)
    fail("the hub refuses it (HTTP {}); check the repository's name, and {}", status,
         is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN") ? "unset HF_HUB_DISABLE_IMPLICIT_TOKEN, which keeps your token back"
                                                : "set HF_TOKEN to a token that may read it, or run `hf auth login`");
  const char* cure = "check the connection and HF_ENDPOINT";
  if (status == 429) cure = "try again later, or set HF_TOKEN for a higher limit";
  if (request.is_untrusted()) cure = trust_cure;
  fail("it is not in the cache, and the download failed: {}; {}", request.cause(), cure);
}

/// Waits as long as the server asks, or else 1, 2, 4, 8 and 8 seconds. Throws if no retry is left.
void wait_to_retry(const Request& failed, int retries_made) {
  constexpr std::uint64_t longest_wait = 600;
  const std::uint64_t seconds = failed.wait_asked().value_or(std::min(1 << retries_made, 8));
  if (retries_made >= retries_for(failed) || seconds > longest_wait) give_up(failed);
  if (seconds > 1) tell_note_handler(fmt::format("the hub: {}; trying again in {} s", failed.cause(), seconds));
  std::this_thread::sleep_for(std::chrono::seconds(seconds));
}

/// Adds what one response of a chain of redirects says to what is known. Gives true if that is all.
bool read_description(const Request& request, RemoteFile& remote) {
  const std::string commit = request.header("X-Repo-Commit");
  const std::string linked = request.header("X-Linked-Etag");
  const bool is_last = request.status() == 200;
  if (commit.size() <= 64 && std::ranges::all_of(commit, [](unsigned char c) { return std::isalnum(c); }) &&
      remote.commit.empty())
    remote.commit = commit;
  if (is_last) remote.version = request.header("ETag");
  // Only the hub's own tags are hashes of the contents; those of its storage merely look so.
  std::string tag = linked.empty() && !commit.empty() ? remote.version : linked;
  if (tag.starts_with("W/")) tag.erase(0, 2);
  std::erase(tag, '"');
  if (remote.hash.empty() && is_hash(tag)) remote.hash = tag;
  if (!remote.size) remote.size = number_at_start(request.header("X-Linked-Size"));
  if (is_last && !remote.size) remote.size = number_at_start(request.header("Content-Length"));
  if (remote.size == 0) remote.size.reset();
  return is_last || (!linked.empty() && remote.size);
}

/// A file that grows as its bytes come.
class GrowingFile {
 public:
  explicit GrowingFile(const fs::path& path)
      : path_(path), descriptor_(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)) {
    check(descriptor_ >= 0);
  }
  GrowingFile(const GrowingFile&) = delete;
  GrowingFile& operator=(const GrowingFile&) = delete;
  ~GrowingFile() { close(descriptor_); }

  std::uint64_t size() const { return lseek(descriptor_, 0, SEEK_END); }
  void clear() const { check(ftruncate(descriptor_, 0) == 0); }
  void flush() const { check(fsync(descriptor_) == 0); }
  void append(std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t count = write(descriptor_, bytes.data(), bytes.size());
      check(count > 0);
      bytes.remove_prefix(count);
    }
  }

 private:
  void check(bool succeeded) const {
    if (succeeded) return;
    const std::string cause = std::strerror(errno);
    fail("cannot write to {}: {}; make room there, or set HF_HUB_CACHE to another folder", path_.parent_path().string(),
         cause);
  }

  WriteSignalsHeld signals_held_;
  fs::path path_;
  int descriptor_;
};

/// Gives false if the hub has no such file.
bool fetch_rest(RemoteFile& remote, const GrowingFile& file) {
  std::uint64_t furthest = file.size();
  for (int retries = 0; !remote.size || file.size() < *remote.size;) {
    if (remote.hash.empty() && !remote.version.starts_with('"')) file.clear();
    Request request(remote.url, timeout("HF_HUB_DOWNLOAD_TIMEOUT", retries));
    const std::uint64_t start = file.size();
    if (start > 0) request.set(CURLOPT_RANGE, fmt::format("{}-", start).c_str());
    if (start > 0 && remote.hash.empty()) request.add_header("If-Range: " + remote.version);
    bool begun = false;
    bool too_long = false;
    const auto take_description = [&] {
      // It is the first word of a server that knows no HEAD.
      if (start == 0) read_description(request, remote);
      return true;
    };
    request.perform(take_description, [&](std::string_view bytes) {
      // A server may ignore the range.
      if (!std::exchange(begun, true) && request.status() != 206) file.clear();
      file.append(bytes);
      too_long = remote.size && file.size() > *remote.size;
      return !too_long;
    });
    const long status = request.status();
    if (status == 404) return false;
    if (too_long || (start > 0 && status == 416)) break;
    if (request.outcome() == CURLE_OK && (status == 200 || (start > 0 && status == 206))) break;
    // A connection that brought something new does not count as a failure.
    if (file.size() > furthest && retries_for(request) > 0) {
      furthest = file.size();
      retries = 0;
    } else {
      wait_to_retry(request, retries++);
    }
  }
  return true;
}

/// Empty if nothing is wrong with it.
std::string fault_of(const fs::path& file, const RemoteFile& remote) {
  if (is_web_page(file)) return "a web page in its place";
  const std::uint64_t size = fs::file_size(file);
  if (remote.size && size > *remote.size) return fmt::format("more than its {} bytes", *remote.size);
  if (remote.size && size < *remote.size) return fmt::format("{} of its {} bytes", size, *remote.size);
  if (!remote.hash.empty() && !has_hash(file, remote.hash)) return "bytes that do not match its hash";
  return "";
}

}  // namespace

std::optional<RemoteFile> describe(const std::string& url, Retry retry) {
  for (int retries = 0;; ++retries) {
    RemoteFile remote{url};
    Request request(url, timeout("HF_HUB_ETAG_TIMEOUT", retries));
    bool described = false;
    request.perform([&] {
      described = read_description(request, remote);
      return !described;
    });
    if (described) return remote;
    const long status = request.status();
    const bool is_hubs_word = !request.header("X-Error-Code").empty() || !request.header("X-Repo-Commit").empty();
    if (status == 404 && is_hubs_word) return std::nullopt;
    // A server that knows no HEAD answers with any error, or hangs up, and a signed link may be good for GET alone.
    const bool is_refused = status >= 400 && status != 401 && retries_for(request) == 0;
    if (is_refused || (request.outcome() == CURLE_GOT_NOTHING && retries > 0)) return remote;
    if (retry == Retry::no) give_up(request);
    wait_to_retry(request, retries);
  }
}

bool download(RemoteFile remote, const fs::path& partial) {
  const GrowingFile file(partial);
  if (remote.hash.empty()) file.clear();
  // Once more from the start, since the fault may lie in what an earlier run left.
  for (bool last_try = false;; last_try = true) {
    if (!fetch_rest(remote, file)) return false;
    const std::string fault = fault_of(partial, remote);
    if (fault.empty()) break;
    if (last_try) fail("the server sent {}; check HF_ENDPOINT, and any proxy or login page of this network", fault);
    file.clear();
  }
  file.flush();
  return true;
}

}  // namespace skerry::io::hub
