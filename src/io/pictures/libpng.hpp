// What reading and writing PNG share. libpng's errors become exceptions, which unwind through its C functions.
#pragma once

#include <png.h>

#include "io/pictures/decoder.hpp"

#define LIBPNG(name) SKERRY_FUNCTION_IN(libpng(), name)

namespace skerry::io {

inline const SharedLibrary& libpng() {
  static const SharedLibrary library(SKERRY_LIBPNG16, "install libpng");
  return library;
}

inline void ignore_png_warning(png_structp /*png*/, const char* /*text*/) {}

}
