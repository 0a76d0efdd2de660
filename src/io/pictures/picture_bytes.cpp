#include "io/pictures/picture_bytes.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "io/paths.hpp"

namespace skerry::io {

void check_picture_bytes(std::int64_t size) {
  if (size > max_picture_bytes)
    fail("it is over the limit of {} GB for a picture's file; scale it down first", max_picture_bytes / 1'000'000'000);
}

std::unique_ptr<PictureBytes> PictureBytes::of_file(const std::string& path) {
  auto bytes = std::make_unique<PictureBytes>();
  bytes->size_ = bytes->file_.emplace(path, std::make_shared<Interrupt>()).size();
  bytes->extension_ = extension_of(path);
  return bytes;
}

std::unique_ptr<PictureBytes> PictureBytes::in_memory(std::string bytes, std::string extension) {
  auto held = std::make_unique<PictureBytes>();
  held->size_ = std::ssize(bytes);
  held->memory_ = std::move(bytes);
  held->extension_ = std::move(extension);
  return held;
}

std::string PictureBytes::at(std::int64_t offset, std::int64_t count) const {
  if (offset < 0 || offset >= size_) return {};
  count = std::min(count, size_ - offset);
  return file_ ? file_->bytes_at(offset, count) : memory_.substr(offset, count);
}

std::string_view PictureBytes::all() {
  if (file_) {
    check_picture_bytes(size_);
    memory_ = at(0, size_);
    size_ = std::ssize(memory_);
    file_.reset();
  }
  return memory_;
}

}
