#pragma once

#include <string_view>

namespace skerry::fuzz {

/// Reads a pipeline file and, if its values are small, plans and runs it on the reference backend. No path in it is
/// opened, so no input can reach a file or the network: each gives the same model, labels, array or library.
void run_file(std::string_view text);

}  // namespace skerry::fuzz
