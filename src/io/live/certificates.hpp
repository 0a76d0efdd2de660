// A request to verify certificates is honoured on every connection, or refused before the first.
#pragma once

#include <map>
#include <string>

#include "io/ffmpeg/location.hpp"

namespace skerry::io {

/// Whether FFmpeg's options ask for that, by `tls_verify` or by naming whom to trust.
bool asks_to_verify(const std::map<std::string, std::string>& options);

/// Refuses a location for which FFmpeg would make a connection without verifying it.
void check_can_verify(const Location& location, const std::map<std::string, std::string>& options);

}
