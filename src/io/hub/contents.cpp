#include "io/hub/contents.hpp"

#include <algorithm>
#include <array>
#include <fstream>

#include "io/ffmpeg/hash.hpp"
#include "io/paths.hpp"

namespace skerry::io::hub {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t sha1_digits = 40;
constexpr std::size_t sha256_digits = 64;

}  // namespace

bool is_hash(std::string_view text) {
  return (text.size() == sha1_digits || text.size() == sha256_digits) &&
         text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::string sha1_of_text(std::string_view text) { return hash_of("SHA160", text); }

std::string sha256_of_file(const fs::path& file) { return hash_of("SHA256", "", file); }

bool has_hash(const fs::path& file, const std::string& hash) {
  if (hash.size() == sha256_digits) return sha256_of_file(file) == hash;
  const std::string git_header = fmt::format("blob {}", fs::file_size(file)) + '\0';
  return hash_of("SHA160", git_header, file) == hash || hash_of("SHA160", "", file) == hash;
}

bool is_web_page(const fs::path& file) {
  std::string head(1024, '\0');
  std::ifstream(file, std::ios::binary).read(head.data(), std::ssize(head));
  head = lower_case(head);
  // Past a byte order mark and blank lines.
  const std::size_t start = head.find_first_not_of("\xEF\xBB\xBF \t\r\n");
  if (start == std::string::npos || head[start] != '<') return false;
  return std::ranges::any_of(std::array{"<!doctype html", "<html", "<head", "<body", "<title", "<script", "<h1"},
                             [&](const char* tag) { return head.find(tag) != std::string::npos; });
}

}  // namespace skerry::io::hub
