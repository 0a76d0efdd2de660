// No list can name every parameter that holds a secret, so a value is hidden unless it is known to be harmless. It
// becomes *** and a digest, which keeps two sources apart. A password is only ***, since people choose ones that could
// be guessed from a digest:
//
//   https://me:hunter2@host/v?channel=2&sig=Zm9v  becomes  https://me:***@host/v?channel=2&sig=***4f2a8c01d9
#include "io/sources/url.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <vector>

#include "io/ffmpeg/hash.hpp"
#include "io/paths.hpp"

namespace skerry::io {
namespace {

constexpr std::string_view stars = "***";
constexpr auto none = std::string::npos;
constexpr std::size_t digest_length = 10;
/// Machines make no shorter keys than this.
constexpr std::size_t key_length = 16;

/// The ends of the names of passwords.
constexpr std::array password_names{
    "password=", "passwd=", "passphrase=", "pass=", "pwd=", "token=", "secret=",   "signature=",
    "key=",      "pas=",    "pw=",         "pin=",  "psw=", "pswd=",  "passcode=", "auth="};

/// What cameras, recorders and FFmpeg's protocols take to choose a stream.
constexpr std::string_view harmless_names =
    "action api app bitrate buffer_size cam camera camera_id cameraid ch channel chn clip cmd codec compression date "
    "device download dummy end endtime fifo_size file filename format fps framerate height id latency listen "
    "listen_timeout localaddr localport maxfps method mode monitor name path pkt_size port profile proto quality res "
    "resolution size source src start starttime stream streamtype subtype time timeout transport transportmode type "
    "unicast user username usr v version video videocodec width ";

bool is_alphanumeric(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; }

/// Whether letters, capitals and digits alternate as they do in a key, and not as in "FrontDoorCamera01".
bool looks_random(std::string_view word) {
  const auto kind = [](unsigned char c) { return std::isdigit(c) != 0 ? 0 : std::islower(c) != 0 ? 1 : 2; };
  std::size_t changes = 0;
  for (std::size_t i = 1; i < word.size(); ++i)
    if (kind(word[i]) != kind(word[i - 1]) && (kind(word[i - 1]) != 2 || kind(word[i]) != 1)) ++changes;
  return word.size() >= key_length && changes >= 4;
}

std::vector<std::string_view> split(std::string_view text, bool (*is_part)(char)) {
  std::vector<std::string_view> parts;
  for (const auto* next = text.begin(); (next = std::find_if(next, text.end(), is_part)) != text.end();) {
    parts.emplace_back(next, std::find_if_not(next, text.end(), is_part));
    next = parts.back().end();
  }
  return parts;
}

bool holds_key(std::string_view text) { return std::ranges::any_of(split(text, is_alphanumeric), looks_random); }

bool is_harmless(std::string_view name, std::string_view value) {
  const auto consists_of = [&](int (*is_allowed)(int), std::string_view others) {
    return std::ranges::all_of(value, [&](unsigned char c) { return is_allowed(c) != 0 || others.find(c) != none; });
  };
  if (value.size() <= 3 && consists_of(isdigit, "")) return true;
  // A flag, such as "?tcp".
  if (name.empty()) return value.size() <= 12 && consists_of(isalpha, "_");
  return std::ranges::count(split(harmless_names, [](char c) { return c != ' '; }), lower_case(name)) > 0 &&
         consists_of(isalnum, "._-/") && !holds_key(value);
}

bool is_hidden(std::string_view value) {
  return value.starts_with(stars) && (value == stars || value.size() == stars.size() + digest_length);
}

/// A URL without its secrets, and those.
class HiddenUrl {
 public:
  explicit HiddenUrl(std::string given) : text(std::move(given)) {
    const std::size_t scheme_end = text.find("://");
    if (scheme_end == none) return;
    const std::size_t authority = scheme_end + 3;
    hide_password(authority);
    hide_password_parameters(scheme_end);
    // An API key may stand for the user.
    const std::size_t login_end = text.rfind('@', text.find_first_of("/?", authority));
    if (login_end != none && login_end > authority) {
      const std::size_t user_end = std::min(text.find(':', authority), login_end);
      if (holds_key(view(authority, user_end))) hide(authority, user_end);
    }
    const std::size_t path = text.find_first_of("/?#", authority);
    if (path == none) return;
    const std::size_t query = std::min(text.find_first_of("?#", path), text.size());
    hide_query(query + 1);
    hide_path(path + 1, query, lower_case(view(0, scheme_end)));
  }

  std::string text;
  std::vector<std::string> secrets;

 private:
  std::string_view view(std::size_t from, std::size_t to) const {
    return std::string_view(text).substr(from, to - from);
  }

  /// Gives the new end.
  std::size_t hide(std::size_t from, std::size_t to) {
    if (is_hidden(view(from, to))) return to;
    secrets.emplace_back(view(from, to));
    text.replace(from, to - from, std::string(stars) + hash_of("SHA256", secrets.back()).substr(0, digest_length));
    return from + stars.size() + digest_length;
  }

  void hide_whole(std::size_t from, std::size_t to) {
    // FFmpeg may take a password with a slash in it for a host and a path, and quote those.
    for (const std::string_view piece :
         split(view(from, to), [](char c) { return std::string_view("/?#@:*").find(c) == none; }))
      secrets.emplace_back(piece);
    text.replace(from, to - from, stars);
  }

  void hide_password(std::size_t authority) {
    const std::size_t colon = text.find_first_of(":/", authority);
    // People leave slashes and @ in passwords unescaped, so the last @ is the one that counts.
    const std::size_t at = text.rfind('@');
    if (colon == none || text[colon] != ':' || at == none || at < colon || text[authority] == '[') return;
    const std::size_t after_digits = text.find_first_not_of("0123456789", colon + 1);
    const bool is_port = after_digits > colon + 1 && text[after_digits] == '/';
    if (!is_port) hide_whole(colon + 1, at);
  }

  void hide_password_parameters(std::size_t from) {
    for (const std::string_view name : password_names) {
      for (std::size_t at = lower_case(text).find(name, from); at != none; at = lower_case(text).find(name, at)) {
        at += name.size();
        hide_whole(at, std::min(text.find('&', at), text.size()));
      }
    }
  }

  void hide_query(std::size_t from) {
    for (std::size_t end = from; from < text.size(); from = end + 1) {
      end = std::min(text.find('&', from), text.size());
      // Base64 ends in equals signs, and what stands before those is no name.
      const std::size_t equals = text.find('=', from);
      const bool named = equals < end && !holds_key(view(from, equals));
      const std::size_t value = named ? equals + 1 : from;
      if (!is_harmless(named ? view(from, equals) : "", view(value, end))) end = hide(value, end);
    }
  }

  /// From its end, so that the places before stay.
  void hide_path(std::size_t from, std::size_t to, std::string_view scheme) {
    for (std::size_t end = to; end > from;) {
      const std::size_t start = text.rfind('/', end - 1) + 1;
      const std::string_view part = view(start, end);
      const bool last = end == to;
      const bool is_stream_key = last && scheme.find("rtmp") != none && part.size() >= key_length;
      // Files are often named by a hash, and results must say which one they are of.
      const bool is_file = last && part.find('.') != none && part.find_first_of("=;") == none;
      if (is_stream_key || (!is_file && holds_key(part))) hide(start, end);
      end = start - 1;
    }
  }
};

void hide_word(std::string& text, const std::string& word) {
  // Shorter ones are too often ordinary words and numbers.
  if (word.size() < 4) return;
  for (std::size_t at = text.find(word); at != none; at = text.find(word, at + 1)) {
    const bool within = (at > 0 && is_alphanumeric(text[at - 1])) || is_alphanumeric(text[at + word.size()]);
    if (!within) text.replace(at, word.size(), stars);
  }
}

}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned char byte = text[i];
    if (byte == '%' && i + 2 < text.size()) {
      const char* const digits = text.data() + i + 1;
      if (unsigned char value = 0; std::from_chars(digits, digits + 2, value, 16).ptr == digits + 2) {
        byte = value;
        i += 2;
      }
    }
    decoded += static_cast<char>(byte);
  }
  return decoded;
}

std::string scheme_of(std::string_view input) {
  const std::size_t end = input.find("://");
  if (end == none) return {};
  const std::string_view scheme = input.substr(0, end);
  return std::ranges::all_of(scheme, [](unsigned char c) { return std::isalnum(c) || c == '+' || c == '-'; })
             ? lower_case(scheme)
             : "";
}

std::string without_passwords(std::string text) { return HiddenUrl(std::move(text)).text; }

std::string without_secrets_of(const std::string& url, std::string message) {
  const HiddenUrl own(url);
  // Whole, since it may hold spaces and quotes.
  if (const std::size_t at = message.find(url); at != none) message.replace(at, url.size(), own.text);
  for (std::size_t at = message.find("://"); at != none; at = message.find("://", at)) {
    const std::size_t start = message.find_last_of(" '\"(", at) + 1;
    std::size_t end = std::min(message.find_first_of(" '\"", at), message.size());
    end = std::max(message.find_last_not_of(":,)", end - 1) + 1, at + 3);
    const std::string hidden = without_passwords(message.substr(start, end - start));
    message.replace(start, end - start, hidden);
    at = start + hidden.size();
  }
  for (const std::string& secret : own.secrets) hide_word(message, secret);
  return message;
}

}
