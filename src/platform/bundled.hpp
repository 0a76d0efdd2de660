// The wheel and the C++ archive bring their own libraries. Their files and symbols have names of their own, so that
// they never meet the host program's copies; see scripts/wheel/bundle.py.
#pragma once

#include <string_view>

namespace skerry {

inline constexpr std::string_view bundled_symbol_prefix = "skerry_";

inline bool is_bundled(std::string_view library) { return library.ends_with(".skerry"); }

}  // namespace skerry
