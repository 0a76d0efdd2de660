#include "io/hub/address.hpp"

#include <curl/curl.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "core/fail.hpp"
#include "io/hub/environment.hpp"

namespace skerry::io::hub {
namespace {

namespace fs = std::filesystem;

using CurlText = std::unique_ptr<char, void (*)(void*)>;

std::string escaped(const std::string& text) {
  return CurlText(curl_easy_escape(nullptr, text.c_str(), 0), curl_free).get();
}

std::string unescaped(const std::string& text) {
  int length = 0;
  const CurlText plain(curl_easy_unescape(nullptr, text.c_str(), 0, &length), curl_free);
  return {plain.get(), static_cast<std::size_t>(length)};
}

bool stays_inside(const fs::path& path) {
  const auto is_odd = [](const fs::path& part) { return part.empty() || part == "." || part == ".." || part == "/"; };
  return !path.empty() && path.native().find('\0') == std::string::npos && std::ranges::none_of(path, is_odd);
}

[[noreturn]] void refuse_address() {
  refuse("that is not a hub address; write hf://OWNER/REPO/FILE or hf://OWNER/REPO@REVISION/FILE");
}

}  // namespace

Address Address::parse(const std::string& text) {
  const fs::path path = text.substr(std::string_view("hf://").size());
  std::vector<std::string> parts(path.begin(), path.end());
  if (parts.size() < 3 || !stays_inside(path)) refuse_address();
  Address address;
  if (parts.size() > 3 && (parts[0] == "models" || parts[0] == "datasets" || parts[0] == "spaces")) {
    address.kind = parts[0];
    parts.erase(parts.begin());
  }
  address.owner = parts[0];
  const std::size_t at = parts[1].find('@');
  address.repository = parts[1].substr(0, at);
  if (at != std::string::npos) address.written_revision = parts[1].substr(at + 1);
  std::size_t first_of_file = 2;
  // The hub's own two kinds of revision may be written with their slashes.
  if (address.written_revision == "refs" && parts.size() > 4 && (parts[2] == "pr" || parts[2] == "convert")) {
    address.written_revision = fmt::format("refs%2F{}%2F{}", parts[2], parts[3]);
    first_of_file = 4;
  }
  address.revision = unescaped(address.written_revision);
  for (std::size_t i = first_of_file; i < parts.size(); ++i) address.file /= parts[i];
  if (!stays_inside(address.repository) || !stays_inside(address.revision) ||
      address.written_revision.find_first_of("?# ") != std::string::npos)
    refuse_address();
  return address;
}

std::string Address::url(const fs::path& of_file, const std::string& at_revision) const {
  std::string url = fmt::format("{}/{}{}/{}/resolve/{}", endpoint(), kind == "models" ? "" : kind + "/", escaped(owner),
                                escaped(repository), escaped(at_revision));
  for (const fs::path& part : of_file) url += '/' + escaped(part);
  return url;
}

fs::path Address::beside(const std::string& name) const {
  fs::path path = (file.parent_path() / name).lexically_normal();
  if (!stays_inside(path)) fail("it names the file '{}', outside its repository; export it again", name);
  return path;
}

}  // namespace skerry::io::hub
