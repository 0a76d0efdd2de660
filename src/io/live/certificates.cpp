#include "io/live/certificates.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "core/fail.hpp"
#include "io/ffmpeg/versions.hpp"
#include "io/sources/url.hpp"

namespace skerry::io {
namespace {

bool has_login(std::string_view url) {
  url.remove_prefix(url.find("://") + 3);
  return url.find('@') < url.find('/');
}

}

bool asks_to_verify(const std::map<std::string, std::string>& options) {
  const auto verify = options.find("tls_verify");
  if (verify == options.end()) return options.contains("ca_file") || options.contains("cafile");
  return verify->second != "0";
}

void check_can_verify(const Location& location, const std::map<std::string, std::string>& options) {
  const auto refuse_since = [](std::string_view cause) {
    refuse("its certificate cannot be verified, since {}; leave out `tls_verify` and `ca_file` to read it unverified",
           cause);
  };
  // A local playlist may name URLs, if `protocol_whitelist` allows them.
  if (location.kind == Location::Kind::file) refuse_since("it is a local file");
  const std::string scheme = location.kind == Location::Kind::url ? scheme_of(location.address) : "";
  if (scheme == "rtsps") refuse_since("FFmpeg's RTSP reader checks none");
  // Plain HTTP may lead on to HTTPS.
  if (scheme != "rtmps" && !scheme.starts_with("http")) refuse_since("it does not use TLS");
  if (scheme == "rtmps" && has_login(location.address))
    refuse_since("FFmpeg sends an RTMP login over a second connection that it does not check");
  if (!ffmpeg_checks_host_names())
    refuse_since("FFmpeg before 9 does not check each host's name when it is built with OpenSSL");
  for (const auto& [key, path] : options)
    if ((key == "ca_file" || key == "cafile") && access(path.c_str(), R_OK) != 0)
      refuse("cannot read its `{}`, {}: {}; give a PEM file of the certificates to trust", key, path,
             std::strerror(errno));
}

}
