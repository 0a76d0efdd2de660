#pragma once

#include <initializer_list>
#include <string_view>

namespace skerry {

/// Whether these shared libraries, named by how their files begin, are in the process for Skerry alone: they were not
/// loaded before it, and the host program does not link them. Only then may Skerry change their process-wide settings.
///
/// Call it from a static initialiser, and change the settings there. A host that comes to the library later, as by a
/// Python import, then has the last word.
bool is_sole_user_of(std::initializer_list<std::string_view> libraries);

}  // namespace skerry
