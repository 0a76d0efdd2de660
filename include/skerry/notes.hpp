// Where a step's advice goes when no stream's or job's `note` hears it.
#pragma once

#include <functional>
#include <string>

#include "skerry/error.hpp"

namespace SKERRY_API skerry {

using NoteHandler = std::function<void(const std::string&)>;

/// Sets what hears a step's advice, such as that its scores cannot be right, in a pipeline that is called directly and
/// in a stream or a job without a `note`. At first it prints to standard error; an empty one drops the advice. It is
/// called from any thread, one call at a time, and must not throw or run a pipeline. Gives the handler that it
/// replaces.
NoteHandler set_note_handler(NoteHandler handler);

}
