#pragma once

#include <sys/types.h>

namespace skerry {

/// For debuggers and `top`. It may have 15 characters.
void name_this_thread(const char* name);

/// That of a process's main thread is the process's own id.
pid_t this_thread_id();

}  // namespace skerry
