#include "io/pictures/exif.hpp"

#include <libexif/exif-data.h>

#include "io/pictures/decoder.hpp"

#define LIBEXIF(name) SKERRY_FUNCTION_IN(libexif(), name)

namespace skerry::io {
namespace {

const SharedLibrary& libexif() {
  static const SharedLibrary library(SKERRY_LIBEXIF, "install libexif");
  return library;
}

struct Entry {
  std::string bytes;
  ExifByteOrder order = EXIF_BYTE_ORDER_MOTOROLA;
};

/// A tag of the first directory. Its bytes are empty if there is none.
Entry entry_in(std::string_view block, int tag) {
  if (block.empty()) return {};
  const std::unique_ptr<ExifData, void (*)(ExifData*)> data(allocated(LIBEXIF(exif_data_new)()),
                                                            LIBEXIF(exif_data_unref));
  for (const auto option : {EXIF_DATA_OPTION_IGNORE_UNKNOWN_TAGS, EXIF_DATA_OPTION_FOLLOW_SPECIFICATION})
    LIBEXIF(exif_data_unset_option)(data.get(), option);
  const std::string whole = std::string(block.starts_with(exif_prefix) ? "" : exif_prefix).append(block);
  LIBEXIF(exif_data_load_data)(data.get(), unsigned_data(whole), whole.size());
  const ExifEntry* entry = LIBEXIF(exif_content_get_entry)(data->ifd[EXIF_IFD_0], static_cast<ExifTag>(tag));
  if (entry == nullptr) return {};
  return {std::string(as_text(entry->data, entry->size)), LIBEXIF(exif_data_get_byte_order)(data.get())};
}

/// Of 2 or 4 bytes.
std::uint32_t number_in(std::string_view bytes, ExifByteOrder order) {
  if (bytes.size() == 2) return LIBEXIF(exif_get_short)(unsigned_data(bytes), order);
  return bytes.size() == 4 ? LIBEXIF(exif_get_long)(unsigned_data(bytes), order) : 0;
}

}

Orientation orientation_in_exif(std::string_view exif) {
  const Entry entry = entry_in(exif, EXIF_TAG_ORIENTATION);
  return Orientation::of_exif(static_cast<int>(number_in(entry.bytes, entry.order)));
}

std::string exif_of(Orientation orientation) {
  using namespace std::string_literals;
  char number = 1;
  while (Orientation::of_exif(number) != orientation) ++number;
  // A big-endian header, and a directory whose one entry is the tag 0x112 with one short number.
  return "MM\0*\0\0\0\x08"s + "\0\x01"s + "\x01\x12\0\x03\0\0\0\x01\0"s + number + "\0\0\0\0\0\0"s;
}

std::vector<IndexedPicture> pictures_in_index(std::string_view index) {
  constexpr int list_tag = 0xb002;
  constexpr std::size_t row_bytes = 16;
  const Entry list = entry_in(index, list_tag);
  std::vector<IndexedPicture> pictures;
  for (std::string_view rows = list.bytes; rows.size() >= row_bytes; rows.remove_prefix(row_bytes)) {
    const std::uint32_t attributes = number_in(rows.substr(0, 4), list.order);
    pictures.push_back({static_cast<int>((attributes >> 16U) & 0xffU), number_in(rows.substr(8, 4), list.order)});
  }
  return pictures;
}

}
