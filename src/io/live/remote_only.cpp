#include "io/live/remote_only.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "io/paths.hpp"
#include "io/sources/url.hpp"

namespace skerry::io {
namespace {

using Names = std::initializer_list<std::string_view>;

/// Each with the protocols that FFmpeg needs for it. `udp://` and `rtp://` wait on a port of this machine.
const std::map<std::string, std::string> protocols_of{
    {"http", "http,https,httpproxy,tcp,tls,crypto,data"},
    {"https", "http,https,httpproxy,tcp,tls,crypto,data"},
    {"rtsp", "tcp,udp,rtp,http"},
    {"rtsps", "tcp,tls,udp,rtp,http,https,httpproxy"},
    {"rtmp", "rtmp,tcp"},
    {"rtmps", "rtmps,tcp,tls,httpproxy"},
    {"srt", "srt"},
    {"tcp", "tcp"},
};

/// None of these opens anything further, unlike `concat`, `sdp`, `dash`, `imf` and `mlv`. The sound and the subtitles
/// are for the other tracks of HLS.
constexpr std::string_view containers =
    "mov,matroska,mpegts,mpeg,flv,live_flv,avi,asf,ogg,nut,ivf,mxf,dv,dhav,yuv4mpegpipe,h264,hevc,m4v,mpegvideo,obu,"
    "av1,mjpeg,mpjpeg,mxg,gif,jpeg_pipe,image2pipe,aac,ac3,eac3,mp3,webvtt";

bool is_among(std::string_view name, Names names) { return std::ranges::count(names, name) > 0; }

/// For `tcp://` and `srt://`, a query holds FFmpeg's own options. For the others it goes to the server.
bool is_allowed(const std::string& scheme, std::string_view parameter) {
  const std::string_view name = parameter.substr(0, parameter.find('='));
  if (scheme == "tcp") return is_among(name, {"timeout", "tcp_nodelay"});
  if (scheme == "srt") {
    return parameter == "mode=caller" ||
           is_among(
               name,
               {"streamid",     "passphrase",      "pbkeylen",           "latency",   "rcvlatency",   "peerlatency",
                "timeout",      "connect_timeout", "transtype",          "pkt_size",  "payload_size", "maxbw",
                "srt_streamid", "rw_timeout",      "tlpktdrop",          "nakreport", "lossmaxttl",   "mss",
                "inputbw",      "oheadbw",         "enforced_encryption"});
  }
  // Some releases of FFmpeg read these from any URL.
  return !is_among(lower_case(name), {"listen", "listen_timeout", "rtmp_listen", "rtsp_flags", "ca_file", "cafile",
                                      "cert_file", "key_file"});
}

bool has_host(std::string_view url) {
  url.remove_prefix(url.find("://") + 3);
  std::string_view host = url.substr(0, url.find_first_of("/?#"));
  host.remove_prefix(host.rfind('@') + 1);
  return !host.empty() && !host.starts_with(':');
}

}

void check_remote(const std::string& input) {
  const std::string scheme = scheme_of(input);
  // The input is not quoted, since there is no telling where the secrets of such a thing are.
  if (!protocols_of.contains(scheme) || !has_host(input))
    refuse(
        "this source must be on a server, and cannot be a file, a device or a port to listen on; give a URL with a "
        "host, that starts with rtsp://, rtsps://, http://, https://, rtmp://, rtmps://, srt:// or tcp://");
  // A line break would add to the request, and librtmp reads options after a space.
  if (std::ranges::any_of(input, [](unsigned char c) { return c <= ' ' || c == 0x7f; }))
    refuse("this source's URL holds a space or a control character; write a space as %20");
  for (std::size_t at = input.find('?'); at != std::string::npos;) {
    const std::size_t end = input.find('&', ++at);
    const std::string_view parameter = std::string_view(input).substr(at, end - at);
    if (!parameter.empty() && !is_allowed(scheme, parameter))
      refuse("{}: this source may only connect to a server, and its query has an option that could do more; remove it",
             without_passwords(input));
    at = end;
  }
}

void confine(std::map<std::string, std::string>& options, const std::string& url) {
  const std::string scheme = scheme_of(url);
  options["protocol_whitelist"] = protocols_of.at(scheme);
  std::string& formats = options["format_whitelist"] = containers;
  // These open further URLs, and only over HTTP does a session see them. With `pattern_type`, `image2` opens none.
  if (scheme.starts_with("http")) formats += ",hls,image2";
  options["pattern_type"] = "none";
  if (!scheme.starts_with("rtsp")) return;
  formats += ",rtsp";
  // With multicast, the server would choose the port.
  options.try_emplace("rtsp_transport", "tcp+udp");
}

bool is_web_link(std::string_view url) {
  if (url.starts_with("crypto+") || url.starts_with("crypto:")) url.remove_prefix(std::string_view("crypto+").size());
  return url.starts_with("http://") || url.starts_with("https://") || url.starts_with("data:");
}

}
