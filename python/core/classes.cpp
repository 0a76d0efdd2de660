#include "classes.hpp"

#include <array>

namespace skerry::python {
namespace {

bool frees_objects = true;

/// The stable ABI cannot change a class once it is made, so nanobind's deallocator is read from a class without a
/// guard.
destructor plain_deallocator(nanobind::handle module) {
  struct Unguarded {};
  const nanobind::class_<Unguarded> type(module, "_Unguarded");
  return reinterpret_cast<destructor>(PyType_GetSlot(reinterpret_cast<PyTypeObject*>(type.ptr()), Py_tp_dealloc));
}

}  // namespace

void stop_freeing_objects() { frees_objects = false; }

nanobind::type_slots guarded_slots(nanobind::handle module) {
  static const destructor plain = plain_deallocator(module);
  const destructor guarded = [](PyObject* object) {
    if (frees_objects) plain(object);
  };
  static const std::array<PyType_Slot, 2> slots{{{Py_tp_dealloc, reinterpret_cast<void*>(guarded)}, {0, nullptr}}};
  return nanobind::type_slots(slots.data());
}

}  // namespace skerry::python
