#include "io/hub/contents.hpp"

extern "C" {
#include <libavutil/hash.h>
}

#include <algorithm>
#include <array>
#include <fstream>
#include <memory>

#include "io/paths.hpp"

namespace skerry::io::hub {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t sha1_digits = 40;
constexpr std::size_t sha256_digits = 64;

/// Of `text`, followed by the file if one is named.
std::string hash_of(const char* algorithm, std::string_view text, const fs::path& file = {}) {
  AVHashContext* made = nullptr;
  if (av_hash_alloc(&made, algorithm) < 0) throw std::bad_alloc();
  const std::unique_ptr<AVHashContext, void (*)(AVHashContext*)> hash(made, [](auto* old) { av_hash_freep(&old); });
  const auto add = [&](const char* bytes, std::size_t count) {
    av_hash_update(hash.get(), reinterpret_cast<const std::uint8_t*>(bytes), count);
  };
  av_hash_init(hash.get());
  add(text.data(), text.size());
  std::ifstream stream(file, std::ios::binary);
  for (std::string piece(1 << 16, '\0'); stream.read(piece.data(), std::ssize(piece)).gcount() > 0;)
    add(piece.data(), stream.gcount());
  std::array<std::uint8_t, sha256_digits + 1> digits{};
  av_hash_final_hex(hash.get(), digits.data(), digits.size());
  return reinterpret_cast<const char*>(digits.data());
}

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
