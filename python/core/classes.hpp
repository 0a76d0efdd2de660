// The child of a fork must free none of this module's objects. Their destructors would wait for threads that it does
// not have, and remove the files that its parent is writing.
#pragma once

#include <nanobind/nanobind.h>

namespace skerry::python {

void stop_freeing_objects();

/// The slots of a class that obeys `stop_freeing_objects`.
nanobind::type_slots guarded_slots(nanobind::handle module);

/// In place of `nanobind::class_`.
template <class T, class... Base>
nanobind::class_<T, Base...> bind_class(nanobind::handle module, const char* name) {
  return nanobind::class_<T, Base...>(module, name, guarded_slots(module));
}

}  // namespace skerry::python
