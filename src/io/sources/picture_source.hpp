#pragma once

#include "io/pictures/decoder.hpp"
#include "skerry/files.hpp"

namespace skerry::io {

/// Whether a regular file holds a picture or an animation, by its first bytes or else its extension.
bool is_picture_file(const std::string& path);

/// The pages or frames of a regular file, or only its first. Null if it is no picture.
std::shared_ptr<Source> picture_source(const std::string& path, const OpenOptions& options, bool first_only);

/// The picture with its tags, upright and in the depth and channels that the options ask for. `name` is for notes.
Frame frame_of(const Picture& picture, const OpenOptions& options, std::string_view name);

/// A sum of durations to the microsecond, so that three tenths are 0.3.
double rounded_time(double seconds);

}
