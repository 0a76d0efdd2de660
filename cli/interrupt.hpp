#pragma once

namespace skerry::cli {

/// From now on, Ctrl-C, SIGTERM and SIGHUP are only recorded, so that the outputs can be finished. Another signal, a
/// second or more later, ends the process after all.
void catch_interrupts();
/// The signal that came, or 0.
int interrupt_signal();

/// From now on, SIGHUP asks for a reload, and is no interrupt.
void catch_reloads();
/// Whether one came since the last call.
bool take_reload_request();

}
