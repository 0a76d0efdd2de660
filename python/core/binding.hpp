// skerry._core is private, and as thin as it can be. The package's Python makes the API from it.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include "classes.hpp"
#include "gil.hpp"
#include "skerry/data.hpp"
#include "skerry/job.hpp"

namespace nb = nanobind;

/// In place of nanobind's own, which refuses the names of files that are not UTF-8.
template <>
struct nb::detail::type_caster<std::string> {
  NB_TYPE_CASTER(std::string, const_name("str"))

  bool from_python(handle text, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    const object encoded = steal(PyUnicode_AsEncodedString(text.ptr(), "utf-8", "surrogateescape"));
    if (!encoded.is_valid()) {
      PyErr_Clear();
      return false;
    }
    value.assign(PyBytes_AsString(encoded.ptr()), PyBytes_Size(encoded.ptr()));
    return true;
  }

  static handle from_cpp(const std::string& text, rv_policy /*policy*/, cleanup_list* /*cleanup*/) noexcept {
    return PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "surrogateescape");
  }
};

namespace skerry::python {

/// The same data in memory that nothing else shares, so that Python may write to it. It copies only what it must.
Data unshared(const Data& data);

/// Settles the JSON of the Python objects in this data, which may then change. It must not be called with Python's
/// lock.
void freeze_json(const Data& data);

/// The `skerry.Error` for an exception, with its context as attributes.
nb::object exception_for(const std::exception_ptr& thrown);

/// Calls a function of the package from a kernel. Its exception becomes an `Error`, which needs no lock to be freed.
template <class Returned, class... Arguments>
Returned call_back(nb::handle function, const Arguments&... arguments) {
  const Callback scope;
  try {
    return nb::cast<Returned>(function(nb::cast(arguments, nb::rv_policy::copy)...));
  } catch (const nb::python_error& error) {
    throw Error(nb::cast<std::string>(nb::str(error.value())));
  }
}

/// From the sources of each feed.
std::vector<FeedSpec> feeds_of(const std::vector<std::vector<SourceSpec>>& sources);
/// Keeps a note for Python to log. Any thread may call it.
void add_note(const std::string& note);

void bind_compare(nb::module_& module);
void bind_data(nb::module_& module);
void bind_server(nb::module_& module);
void bind_stream(nb::module_& module);
void bind_table(nb::module_& module);
void bind_graph(nb::module_& module);
void bind_pipeline(nb::module_& module);

}  // namespace skerry::python
