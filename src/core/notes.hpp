#pragma once

#include <string>

namespace skerry {

/// Gives a note to the handler of `set_note_handler`.
void tell_note_handler(const std::string& note);

}
