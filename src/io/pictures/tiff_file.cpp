#include "io/pictures/tiff_file.hpp"

#include <algorithm>
#include <array>
#include <cstdio>

namespace skerry::io {

const SharedLibrary& libtiff() {
  static const SharedLibrary library(SKERRY_LIBTIFF, "install libtiff");
  return library;
}

TiffFile::TiffFile(const PictureBytes& bytes) : bytes_(&bytes), tiff_(nullptr, LIBTIFF(TIFFClose)) {
  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(allocated(LIBTIFF(TIFFOpenOptionsAlloc)()),
                                                                             LIBTIFF(TIFFOpenOptionsFree));
  LIBTIFF(TIFFOpenOptionsSetErrorHandlerExtR)(options.get(), on_error, this);
  LIBTIFF(TIFFOpenOptionsSetWarningHandlerExtR)(options.get(), on_warning, this);
  const auto close = [](void* /*self*/) { return 0; };
  const auto size = [](void* self) -> toff_t { return static_cast<TiffFile*>(self)->bytes_->size(); };
  // "m" is for not mapping the file. It is never written.
  tiff_.reset(
      LIBTIFF(TIFFClientOpenExt)("TIFF", "rm", this, read, read, seek, close, size, nullptr, nullptr, options.get()));
  if (!tiff_) check(false);
}

void TiffFile::go_to(std::uint64_t offset) {
  read_past_end_ = false;
  error_.clear();
  const bool done = LIBTIFF(TIFFSetSubDirectory)(get(), offset) != 0;
  // It complains of odd tags that the pixels do not need.
  if (done) error_.clear();
  check(done);
}

bool TiffFile::tags_end_in_zeros() const {
  const bool big = LIBTIFF(TIFFIsBigTIFF)(get()) != 0;
  const auto start = static_cast<std::int64_t>(LIBTIFF(TIFFCurrentDirOffset)(get()));
  std::string digits = bytes_->at(start, big ? 8 : 2);
  if (LIBTIFF(TIFFIsBigEndian)(get()) == 0) std::ranges::reverse(digits);
  std::uint16_t count = 0;
  for (const std::uint8_t digit : digits) count = (count << 8U) | digit;
  // Some writers leave an unused tag blank, so the run must be longer than that.
  const std::string zeros(64, '\0');
  const std::int64_t last_tag = start + std::ssize(digits) + (std::int64_t{count - 1} * (big ? 20 : 12));
  return bytes_->at(last_tag, std::ssize(zeros)) == zeros;
}

void TiffFile::check(bool done) const {
  if (read_past_end_) fail_damaged("it ends too soon");
  if (!done || !error_.empty()) fail_damaged(error_.empty() ? "libtiff cannot read it" : error_);
}

int TiffFile::on_error(TIFF* /*tiff*/, void* self, const char* /*part*/, const char* format, va_list arguments) {
  std::array<char, 256> text{};
  std::string& first = static_cast<TiffFile*>(self)->error_;
  if (first.empty() && std::vsnprintf(text.data(), text.size(), format, arguments) > 0) first = text.data();
  return 1;
}

/// These decoders only warn of pixels that they could not decode.
int TiffFile::on_warning(TIFF* tiff, void* self, const char* part, const char* format, va_list arguments) {
  const std::string_view name = part != nullptr ? part : "";
  const bool lossy = name == "JPEGLib" || name == "PackBitsDecode" || name.starts_with("Fax");
  return lossy ? on_error(tiff, self, part, format, arguments) : 1;
}

tmsize_t TiffFile::read(void* self, void* target, tmsize_t count) {
  constexpr tmsize_t piece = 1 << 20;
  TiffFile& file = *static_cast<TiffFile*>(self);
  tmsize_t done = 0;
  while (done < count) {
    const std::string bytes = file.bytes_->at(static_cast<std::int64_t>(file.position_), std::min(count - done, piece));
    if (bytes.empty()) break;
    std::ranges::copy(bytes, static_cast<char*>(target) + done);
    done += std::ssize(bytes);
    file.position_ += bytes.size();
  }
  if (done < count) file.read_past_end_ = true;
  return done;
}

toff_t TiffFile::seek(void* self, toff_t offset, int whence) {
  TiffFile& file = *static_cast<TiffFile*>(self);
  if (whence == SEEK_CUR) offset += file.position_;
  if (whence == SEEK_END) offset += file.bytes_->size();
  return file.position_ = offset;
}

}
