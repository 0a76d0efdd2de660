#pragma once

#include "io/ffmpeg/demuxer.hpp"
#include "skerry/files.hpp"

namespace skerry::io {

/// A video or a picture in a regular file, which is opened at once, or in a pipe or "-".
std::shared_ptr<Source> file_source(const std::string& path, const OpenOptions& options);

/// A URL or a camera, with time limits and reconnecting.
std::shared_ptr<Source> live_source(const Location& location, const OpenOptions& options);

/// Whether an input is a text file that lists pictures.
bool is_list_file(const std::string& path);
/// The names in such a file, which are relative to its folder.
std::vector<std::string> listed_pictures(const std::string& path);

/// The pictures in a folder and below it, in natural order, or those of a list file in its order.
std::shared_ptr<Source> folder_source(const std::string& path, const OpenOptions& options);

}
