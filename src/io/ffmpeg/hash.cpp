#include "io/ffmpeg/hash.hpp"

#include <array>
#include <fstream>
#include <memory>

extern "C" {
#include <libavutil/hash.h>
}

namespace skerry::io {

std::string hash_of(const char* algorithm, std::string_view text, const std::filesystem::path& file) {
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
  std::array<std::uint8_t, (2 * AV_HASH_MAX_SIZE) + 1> digits{};
  av_hash_final_hex(hash.get(), digits.data(), digits.size());
  return reinterpret_cast<const char*>(digits.data());
}

}
