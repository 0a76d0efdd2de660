// Tensors on a CUDA card, to and from DLPack. Other libraries return before their kernels have run, and Skerry knows
// nothing of their streams. So it waits for the card before it reads their memory, and before it uses its own again.
#include <nanobind/ndarray.h>

#include <algorithm>

#include "arrays.hpp"

namespace skerry::python {
namespace {

DType dtype_of(nb::dlpack::dtype given) {
  for (int number = 0; number <= static_cast<int>(DType::boolean); ++number)
    if (dlpack_type(static_cast<DType>(number)) == given) return static_cast<DType>(number);
  throw UsageError("an array on the card has an element type that Skerry lacks; convert it to uint8 or float32");
}

Data of_cuda_array(nb::handle object) {
  // The capsule, and not the object, since the caller may change that in place.
  const nb::object capsule = object.attr("__dlpack__")();
  const auto array = nb::cast<nb::ndarray<nb::ro, nb::device::cuda>>(capsule, false);
  const MemorySpace card{MemorySpace::Api::cuda, array.device_id()};
  unlocked([&] { card.synchronize(); });
  const auto [shape, strides] = layout_of(array);
  const nb::capsule kept(new auto(array), [](void* held) noexcept { delete static_cast<decltype(array)*>(held); });
  return Tensor::view(dtype_of(array.dtype()), shape, const_cast<void*>(array.data()), strides, hold(kept.ptr()), card);
}

nb::object dlpack_of(const Data& data) {
  const Tensor& tensor = data.tensor();
  const nb::capsule owner(new Tensor(tensor), [](void* kept) noexcept {
    const std::unique_ptr<Tensor> shared(static_cast<Tensor*>(kept));
    try {
      shared->space().synchronize();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next use of the card tells.
    }
  });
  return nb::cast(as_ndarray(tensor, owner, nb::device::cuda::value, tensor.space().device));
}

}  // namespace

void bind_device_arrays(nb::class_<Data>& data) {
  const auto first_plane = [](const Data& given) {
    return given.kind() == Kind::image ? given.image().tensor() : given.tensor();
  };
  data.def_static("of_cuda_array", &of_cuda_array)
      .def("dlpack", &dlpack_of)
      .def("to_host", [](const Data& given) { return unlocked([&] { return given.to({}); }); })
      .def_prop_ro("space", [=](const Data& given) { return first_plane(given).space().name(); })
      .def_prop_ro("shape",
                   [](const Data& given) {
                     const Shape& shape = given.tensor().shape();
                     return std::vector<std::int64_t>(shape.begin(), shape.end());
                   })
      .def("planes", [](const Data& given) {
        List planes;
        for (int plane = 0; plane < given.image().format().planes(); ++plane)
          planes.emplace_back(given.image().tensor(plane));
        return planes;
      });
}

}  // namespace skerry::python
