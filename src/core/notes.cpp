#include "core/notes.hpp"

#include <cstdio>
#include <mutex>
#include <utility>

#include "skerry/notes.hpp"

namespace skerry {
namespace {

struct Listener {
  std::mutex mutex;
  NoteHandler handler = [](const std::string& note) { std::fputs(("skerry: " + note + "\n").c_str(), stderr); };
};

/// Never destroyed: a stream may still run while the process exits.
Listener& listener() {
  static auto* const instance = new Listener;
  return *instance;
}

}

NoteHandler set_note_handler(NoteHandler handler) {
  const std::scoped_lock lock(listener().mutex);
  return std::exchange(listener().handler, std::move(handler));
}

void tell_note_handler(const std::string& note) {
  const std::scoped_lock lock(listener().mutex);
  if (listener().handler) listener().handler(note);
}

}
