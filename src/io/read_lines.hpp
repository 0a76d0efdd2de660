#pragma once

#include <string>
#include <vector>

namespace skerry::io {

/// The lines of a text file as any editor saves it, without blanks at their ends or empty lines at the file's.
/// `what` it holds, such as "labels", is for the message about its size. Errors leave it to the caller to name the
/// file.
std::vector<std::string> read_lines(const std::string& path, std::size_t most_bytes, std::string_view what);

}
