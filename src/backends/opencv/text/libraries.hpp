// `HB(hb_shape)(...)` calls a function of HarfBuzz, which is loaded on first use; likewise for the other three.
#pragma once

#include <fontconfig/fontconfig.h>
#include <fribidi.h>
#include <hb-ft.h>
#include <hb.h>

#include "core/shared_library.hpp"

namespace skerry::opencv {

struct TextLibraries {
  static const TextLibraries& loaded() {
    static const TextLibraries libraries;
    return libraries;
  }

  SharedLibrary fontconfig{SKERRY_LIBFONTCONFIG, "install libfontconfig1"};
  SharedLibrary freetype{SKERRY_LIBFREETYPE, "install libfreetype6"};
  SharedLibrary harfbuzz{SKERRY_LIBHARFBUZZ, "install libharfbuzz0b"};
  SharedLibrary fribidi{SKERRY_LIBFRIBIDI, "install libfribidi0"};
};

}

#define FC(name) SKERRY_FUNCTION_IN(TextLibraries::loaded().fontconfig, name)
#define FT(name) SKERRY_FUNCTION_IN(TextLibraries::loaded().freetype, name)
#define HB(name) SKERRY_FUNCTION_IN(TextLibraries::loaded().harfbuzz, name)
#define BIDI(name) SKERRY_FUNCTION_IN(TextLibraries::loaded().fribidi, name)
