#pragma once

#include <tiffio.h>

#include "io/pictures/decoder.hpp"

#define LIBTIFF(name) SKERRY_FUNCTION_IN(libtiff(), name)

namespace skerry::io {

const SharedLibrary& libtiff();

/// A file that libtiff has open. libtiff makes do with much that is missing, so this watches it for signs of damage.
class TiffFile {
 public:
  explicit TiffFile(const PictureBytes& bytes);
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;
  ~TiffFile() = default;

  TIFF* get() const { return tiff_.get(); }
  /// A tag of the current page, or else its default, or else `absent`.
  template <class T>
  T field(std::uint32_t tag, T absent = 0) const {
    LIBTIFF(TIFFGetFieldDefaulted)(get(), tag, &absent);
    return absent;
  }

  /// Goes to the page whose tags lie there.
  void go_to(std::uint64_t offset);
  /// Whether a run of zeros has wiped the current page's last tags, and with them the link to the next page.
  bool tags_end_in_zeros() const;
  /// Throws if a call on the pixels has failed, or if libtiff has had to make some up.
  void check(bool done) const;

 private:
  static int on_error(TIFF* tiff, void* self, const char* part, const char* format, va_list arguments);
  static int on_warning(TIFF* tiff, void* self, const char* part, const char* format, va_list arguments);
  static tmsize_t read(void* self, void* target, tmsize_t count);
  static toff_t seek(void* self, toff_t offset, int whence);

  const PictureBytes* bytes_;
  std::uint64_t position_ = 0;
  bool read_past_end_ = false;
  std::string error_;
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_;
};

}
