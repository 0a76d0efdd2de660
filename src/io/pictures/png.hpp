#pragma once

#include "io/pictures/decoder.hpp"

namespace skerry::io {

/// A whole PNG, or the first picture of an animated one. Without `verify`, its checksums may be wrong.
Picture read_png(std::string_view bytes, bool verify = true);

}
