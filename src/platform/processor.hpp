// The processor that this process runs on.
#pragma once

#include <string>
#include <string_view>

namespace skerry {

/// "x86-64" or "arm64".
std::string_view own_arch();
/// The level of x86-64's psABI that it reaches, of 1, 3 and 4; or 0 on arm64.
int own_x86_level();
/// Its vector instructions, by name.
const std::string& own_features();

}  // namespace skerry
