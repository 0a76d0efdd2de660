// What reading and writing JPEG share. libjpeg's errors become exceptions, which unwind through its C functions.
#pragma once

// Each of these needs the one before it.
// clang-format off
#include <cstdio>
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include <array>

#include "io/pictures/decoder.hpp"

#define LIBJPEG(name) SKERRY_FUNCTION_IN(libjpeg(), name)

namespace skerry::io {

inline const SharedLibrary& libjpeg() {
  static const SharedLibrary library(SKERRY_LIBJPEG, "install libjpeg-turbo");
  return library;
}

inline std::string last_jpeg_message(j_common_ptr codec) {
  if (codec->err->msg_code == JERR_OUT_OF_MEMORY) throw std::bad_alloc();
  std::array<char, JMSG_LENGTH_MAX> text{};
  codec->err->format_message(codec, text.data());
  return text.data();
}

}
