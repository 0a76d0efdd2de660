#include "io/sinks/file_names.hpp"

#include <algorithm>
#include <filesystem>

#include "core/fail.hpp"
#include "io/sources/url.hpp"

namespace skerry::io {

namespace fs = std::filesystem;

std::string filled(std::string_view pattern, const std::map<std::string_view, std::string>& fields) {
  std::string path;
  while (!pattern.empty()) {
    const auto field = fields.find(pattern.substr(0, pattern.find('}') + 1));
    path += field == fields.end() ? pattern.substr(0, 1) : field->second;
    pattern.remove_prefix(field == fields.end() ? 1 : field->first.size());
  }
  return path;
}

std::string short_name(const std::string& source, bool within_folder) {
  if (source == "-") return "stdin";
  if (const std::string scheme = scheme_of(source); !scheme.empty()) {
    const std::size_t login_end = source.rfind('@');
    std::string name = source.substr(login_end != std::string::npos ? login_end + 1 : scheme.size() + 3);
    std::ranges::replace_if(name, [](unsigned char c) { return !std::isalnum(c) && c != '.' && c != '-'; }, '_');
    return name.substr(0, 100);
  }
  const fs::path path = fs::path(source).lexically_normal();
  const bool stays_inside = within_folder && path.is_relative() && !path.native().starts_with("..");
  const std::string name = stays_inside ? path.parent_path() / path.stem() : path.stem();
  return name.empty() || name == "." || name == ".." ? "source" : name;
}

std::string whole_name(std::string name) {
  std::ranges::replace(name, '/', '_');
  return name == "." || name == ".." ? "source" : name;
}

std::string numbered(const std::string& path, int number) {
  return fs::path(path).replace_extension(fmt::format("{}{}", number, fs::path(path).extension().native()));
}

std::string fixed_folder(const std::string& pattern) {
  std::size_t first_field = pattern.size();
  for (const std::string_view field : {source_field, frame_field, index_field, id_field, time_field})
    first_field = std::min(first_field, pattern.find(field));
  // Without a slash, this wraps to 0.
  return pattern.substr(0, pattern.rfind('/', first_field) + 1);
}

}
