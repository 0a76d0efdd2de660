#include "io/ffmpeg/file_bytes.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace skerry::io {

bool FileBytes::watch(Watcher watcher) {
  const auto earlier = std::exchange(unwatched_, std::nullopt);
  watcher_ = earlier ? std::move(watcher) : nullptr;
  if (earlier && watcher_)
    for (const auto& [offset, bytes] : *earlier) watcher_(offset, bytes);
  return earlier.has_value();
}

bool FileBytes::skip_some() {
  std::array<std::uint8_t, 16 << 10> buffer{};
  return read(buffer.data(), buffer.size()) > 0;
}

void FileBytes::note_passing(std::int64_t offset, std::string_view bytes) {
  constexpr std::size_t most_unwatched = 64 << 20;
  if (watcher_) watcher_(offset, bytes);
  if (const std::int64_t length = length_without_zeros(bytes); length > 0)
    passed_without_zeros_ = std::max(passed_without_zeros_, offset + length);
  passed_ = std::max(passed_, offset + std::ssize(bytes));
  if (!unwatched_) return;
  unwatched_->emplace_back(offset, bytes);
  unwatched_bytes_ += bytes.size() + sizeof(unwatched_->back());
  if (unwatched_bytes_ > most_unwatched) unwatched_.reset();
}

std::int64_t FileBytes::length_without_zeros(std::string_view bytes) {
  return static_cast<std::int64_t>(bytes.find_last_not_of('\0') + 1);
}

}
