#pragma once

#include <chrono>

namespace skerry {

/// The seconds since 1970, as in `Frame::utc`.
inline double utc_now() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

}
