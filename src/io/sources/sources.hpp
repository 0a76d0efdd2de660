#pragma once

#include "io/ffmpeg/demuxer.hpp"
#include "skerry/files.hpp"

namespace skerry::io {

/// A video in a regular file, which is opened at once, or whatever a pipe or "-" holds.
std::shared_ptr<Source> file_source(const std::string& path, const OpenOptions& options);

/// A URL or a camera, with time limits and reconnecting.
std::shared_ptr<Source> live_source(const Location& location, const OpenOptions& options);

/// For `OpenOptions::realtime`.
std::shared_ptr<Source> realtime_source(std::shared_ptr<Source> source);

/// Whether a name ends as a picture's does.
bool has_picture_extension(const std::string& path);
/// Whether an input is a text file that lists pictures.
bool is_list_file(const std::string& path);
/// Whether it is that or a folder, so that each of its frames is a file of its own.
bool is_picture_set(const std::string& path);
/// The names in a list file, which are relative to its folder.
std::vector<std::string> listed_pictures(const std::string& path);

/// Sees the names of all pictures, in order, and may remove some.
using PictureFilter = std::function<void(std::vector<std::string>& pictures)>;

/// The pictures in a folder and below it, in natural order, or those of a list file in its order.
std::shared_ptr<Source> folder_source(const std::string& path, const OpenOptions& options, const PictureFilter& filter);

/// As `skerry::open`, but a folder or a list gives only the pictures that `filter` leaves.
std::shared_ptr<Source> open_filtered(const std::string& input, const OpenOptions& options,
                                      const PictureFilter& filter);

}
