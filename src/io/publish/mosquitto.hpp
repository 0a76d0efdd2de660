#pragma once

#include <mosquitto.h>

#include "core/shared_library.hpp"

namespace skerry::io::publish {

inline const SharedLibrary& libmosquitto() {
  static const SharedLibrary library(SKERRY_LIBMOSQUITTO, "MQTT needs it, so install the package libmosquitto1");
  return library;
}

}

#define MOSQUITTO(name) SKERRY_FUNCTION_IN(libmosquitto(), mosquitto_##name)
