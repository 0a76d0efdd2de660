#pragma once

#include <string>
#include <vector>

namespace skerry::io {

/// The files elsewhere that reading an input opens: those that a list of pictures or a playlist (ffconcat, HLS or DASH)
/// names, and those that the links in a folder lead to. In doubt it gives too many. An unreadable input gives none.
std::vector<std::string> referenced_files(const std::string& input);

}
