#include "io/read_lines.hpp"

#include <iconv.h>

#include <algorithm>
#include <filesystem>
#include <memory>

#include "core/fail.hpp"
#include "core/read_bytes.hpp"

namespace skerry::io {
namespace {

/// Takes UTF-8, or UTF-16 with a byte order mark, as Windows saves "Unicode".
std::string as_utf8(std::string& bytes) {
  const bool is_utf16 = bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
  if (bytes.starts_with("\xef\xbb\xbf")) bytes.erase(0, 3);
  const std::unique_ptr<void, int (*)(iconv_t)> converter(iconv_open("UTF-8", is_utf16 ? "UTF-16" : "UTF-8"),
                                                          iconv_close);
  std::string text(2 * bytes.size(), '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  iconv(converter.get(), &in, &in_left, &out, &out_left);
  text.resize(text.size() - out_left);

  const std::size_t zero = text.find('\0');
  if (in_left > 0 || zero != std::string::npos)
    refuse("line {} is not UTF-8 text; save the file as UTF-8", std::ranges::count(text.substr(0, zero), '\n') + 1);
  return text;
}

std::vector<std::string> lines_in(std::string_view text) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
    // In a text network's dictionary, a space alone is a label.
    const std::size_t last = line.find_last_not_of(" \t");
    lines.emplace_back(last == std::string_view::npos ? line : line.substr(0, last + 1));
  }
  while (!lines.empty() && lines.back().empty()) lines.pop_back();
  return lines;
}

}

std::vector<std::string> read_lines(const std::string& path, std::size_t most_bytes, std::string_view what) {
  std::error_code unreadable;
  if (std::filesystem::file_size(path, unreadable) > most_bytes && !unreadable)
    refuse("it is larger than {} MB, the limit for {}", most_bytes >> 20, what);
  std::string bytes = read_bytes(path);
  return lines_in(as_utf8(bytes));
}

}
