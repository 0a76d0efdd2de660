#pragma once

#include <optional>
#include <string>

#include "io/ffmpeg/file_reader.hpp"

namespace skerry::io {

/// The most that is held in memory of one picture's file. A TIFF on a disk is read in pieces, and has no limit.
inline constexpr std::int64_t max_picture_bytes = 2'000'000'000;
void check_picture_bytes(std::int64_t size);

/// A picture's file, which lies on a disk or in memory.
class PictureBytes {
 public:
  /// A regular file, or "-" if that is one.
  static std::unique_ptr<PictureBytes> of_file(const std::string& path);
  static std::unique_ptr<PictureBytes> in_memory(std::string bytes, std::string extension);

  std::int64_t size() const { return size_; }
  /// As in ".tga", for the formats that have no signature.
  const std::string& extension() const { return extension_; }
  /// Up to `count` bytes.
  std::string at(std::int64_t offset, std::int64_t count) const;
  /// Valid as long as this object.
  std::string_view all();

 private:
  std::optional<FileReader> file_;
  std::string memory_;
  std::int64_t size_ = 0;
  std::string extension_;
};

inline const std::uint8_t* unsigned_data(std::string_view bytes) {
  return reinterpret_cast<const std::uint8_t*>(bytes.data());
}

inline std::string_view as_text(const void* bytes, std::size_t size) { return {static_cast<const char*>(bytes), size}; }

}
