#pragma once

#include <string_view>

namespace skerry::pipeline_file {

/// How to write what NumPy or Python calls `name`, where that is no op. Empty if it is not known.
std::string_view in_place_of(std::string_view name);

}
