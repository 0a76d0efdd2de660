#include "io/hub/environment.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <initializer_list>

#include "io/paths.hpp"

namespace skerry::io::hub {
namespace {

namespace fs = std::filesystem;

std::string trimmed(std::string text) {
  std::erase_if(text, [](char letter) { return letter == '\r' || letter == '\n'; });
  text.erase(text.find_last_not_of(" \t") + 1);
  return text.erase(0, text.find_first_not_of(" \t"));
}

std::string first_of(std::initializer_list<const char*> names) {
  for (const char* name : names)
    if (std::string value = variable(name); !value.empty()) return value;
  return "";
}

/// Fills in "~", "$NAME" and "${NAME}", which a Dockerfile or a service's file may leave as they are.
fs::path expanded(std::string path) {
  if (path == "~" || path.starts_with("~/")) path.replace(0, 1, "${HOME}");
  for (std::size_t at = path.find('$'); at != std::string::npos; at = path.find('$', at + 1)) {
    const std::size_t brace = path[at + 1] == '{' ? 1 : 0;
    const std::size_t start = at + 1 + brace;
    std::size_t end = start;
    while (std::isalnum(static_cast<unsigned char>(path[end])) != 0 || path[end] == '_') ++end;
    const std::string value = variable(path.substr(start, end - start).c_str());
    if (value.empty() || (brace == 1 && path[end] != '}')) continue;
    path.replace(at, end + brace - at, value);
    at += value.size() - 1;
  }
  return path;
}

/// A file or folder in HF_HOME.
fs::path in_home(const char* name) {
  if (const std::string home = variable("HF_HOME"); !home.empty()) return expanded(home) / name;
  if (const std::string caches = variable("XDG_CACHE_HOME"); !caches.empty())
    return expanded(caches) / "huggingface" / name;
  const fs::path user = variable("HOME");
  return user.empty() ? user : user / ".cache/huggingface" / name;
}

bool is_true(const std::string& text) {
  const std::string value = lower_case(text);
  return value == "1" || value == "on" || value == "yes" || value == "true";
}

}  // namespace

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return trimmed(value != nullptr ? value : "");
}

bool is_on(const char* name) { return is_true(variable(name)); }

std::string endpoint() {
  std::string url = variable("HF_ENDPOINT");
  url.erase(url.find_last_not_of('/') + 1);
  return url.empty() ? "https://huggingface.co" : url;
}

bool is_offline() { return is_true(first_of({"HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"})); }

std::string token() {
  if (is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN")) return "";
  if (std::string given = first_of({"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"}); !given.empty()) return given;
  // A stored token would displace the user and password in a mirror's URL.
  if (endpoint().find('@') != std::string::npos) return "";
  const std::string named = variable("HF_TOKEN_PATH");
  std::string stored;
  std::ifstream(named.empty() ? in_home("token") : expanded(named)) >> stored;
  return stored;
}

std::string authorities_file() { return first_of({"SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"}); }

long timeout(const char* name, int retries) {
  constexpr long usual = 10;
  constexpr long day = 86400;
  const long seconds = std::strtol(variable(name).c_str(), nullptr, 10);
  return (seconds > 0 ? std::min(seconds, day) : usual) * (retries + 1);
}

fs::path shared_cache() {
  const std::string named = first_of({"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"});
  return named.empty() ? in_home("hub") : expanded(named);
}

bool shared_cache_is_named() { return !first_of({"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_HOME"}).empty(); }

}  // namespace skerry::io::hub
