// FFmpeg opens a playlist's entries only as it gets to them, and has no way to list them, so they are found here.
#include "io/sources/referenced_files.hpp"

#include <glob.h>

#include <filesystem>
#include <fstream>
#include <set>

#include "io/paths.hpp"
#include "io/sources/sources.hpp"
#include "skerry/error.hpp"

extern "C" {
#include <libavutil/avstring.h>
}

namespace skerry::io {
namespace {

namespace fs = std::filesystem;

using Names = std::vector<std::string>;

constexpr const char* blanks = " \t\r\n";

/// The next word of `text`, with FFmpeg's rules for quotes and backslashes.
std::string take_word(const char*& text) {
  const std::unique_ptr<char, void (*)(void*)> word(allocated(av_get_token(&text, blanks)), av_free);
  return word.get();
}

/// Lines such as `file 'a b.mp4'`.
Names in_ffconcat(std::istream& text) {
  Names names;
  for (std::string line; std::getline(text, line);)
    if (const char* rest = line.c_str(); take_word(rest) == "file") names.push_back(take_word(rest));
  return names;
}

/// Lines that are no tags, and attributes such as `URI="init.mp4"`.
Names in_hls(std::istream& text) {
  constexpr std::string_view attribute = "URI=\"";
  Names names;
  for (std::string line; std::getline(text, line);) {
    if (!line.starts_with('#')) {
      names.push_back(line.substr(0, line.find_last_not_of(blanks) + 1));
    } else if (const std::size_t found = line.find(attribute); found != std::string::npos) {
      const std::string value = line.substr(found + attribute.size());
      names.push_back(value.substr(0, value.find('"')));
    }
  }
  return names;
}

/// The files that a DASH template such as "chunk-$Number$.m4s" can stand for.
void add_matches(const fs::path& folder, const std::string& name, Names& names) {
  std::string pattern;
  const auto add_literally = [&](char c) { pattern += std::string(c == '/' ? "" : "\\") + c; };
  if (!name.starts_with('/'))
    for (const char c : fs::absolute(folder / "").string()) add_literally(c);
  bool in_field = false;
  for (const char c : name) {
    if (c == '$') {
      in_field = !in_field;
      pattern += '*';
    } else if (!in_field) {
      add_literally(c);
    }
  }
  glob_t found{};
  if (glob(pattern.c_str(), 0, nullptr, &found) == 0)
    names.insert(names.end(), found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
}

/// Every attribute and text of the XML that names a file, by itself or after a `BaseURL` that is a folder.
Names in_dash(std::istream& text, const fs::path& folder) {
  std::set<fs::path> bases{folder};
  Names names;
  std::string piece;
  for (char c = 0; text.get(c);) {
    if (std::string_view("\"'<>").find(c) == std::string_view::npos) {
      piece += c;
      continue;
    }
    for (const fs::path& base : std::set(bases)) {
      std::error_code ignored;
      if (!piece.ends_with('/')) {
        add_matches(base, piece, names);
      } else if (piece != "/" && fs::is_directory(base / piece, ignored)) {
        bases.insert(fs::canonical(base / piece, ignored));
      }
    }
    piece.clear();
  }
  return names;
}

/// FFmpeg knows a playlist by its first bytes, whatever its name.
Names in_playlist(const fs::path& file, const fs::path& folder) {
  std::ifstream text(file, std::ios::binary);
  std::string start(2048, '\0');
  text.read(start.data(), std::ssize(start));
  text.clear();
  text.seekg(0);
  if (start.starts_with("ffconcat version")) return in_ffconcat(text);
  if (start.starts_with("#EXTM3U")) return in_hls(text);
  // It is text, so a zero ends it.
  if (start.find("<MPD") < start.find('\0')) return in_dash(text, folder);
  return {};
}

/// A playlist may name others, and itself.
void add_entries(const fs::path& playlist, const fs::path& folder, std::set<std::string>& seen, Names& files) {
  std::error_code ignored;
  if (!is_file(playlist) || !seen.insert(fs::canonical(playlist, ignored)).second) return;
  for (std::string name : in_playlist(playlist, folder)) {
    if (name.starts_with("file:")) name.erase(0, std::string_view("file:").size());
    const fs::path entry = folder / name;
    if (!is_file(entry)) continue;
    files.push_back(entry);
    add_entries(entry, entry.parent_path(), seen, files);
  }
}

}

std::vector<std::string> referenced_files(const std::string& input) {
  Names files;
  const fs::path folder = fs::path(input).has_parent_path() ? fs::path(input).parent_path() : ".";
  if (is_list_file(input)) {
    try {
      for (const std::string& name : listed_pictures(input)) files.push_back(folder / name);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): opening the list reports it.
    }
    return files;
  }
  std::error_code error;
  for (fs::recursive_directory_iterator entry(input, fs::directory_options::skip_permission_denied, error), end;
       entry != end; entry.increment(error))
    if (entry->is_symlink(error) && !entry->is_directory(error)) files.push_back(entry->path());
  std::set<std::string> seen;
  add_entries(input == "-" ? "/dev/stdin" : input, folder, seen, files);
  return files;
}

}
