#include "core/device_memory.hpp"

#include <algorithm>
#include <optional>

#include "core/buffer_pool.hpp"
#include "core/fail.hpp"

namespace skerry {
namespace {

DeviceMemory& (*open_device)(MemorySpace) = nullptr;

/// Nothing unless both tensors are the same rows, each of which is packed. A driver can copy no other layout.
std::optional<RowCopy> as_rows(const Tensor& from, const Tensor& to) {
  RowCopy copy{.from = {.address = from.address(), .on_device = from.space().is_device()},
               .to = {.address = to.address(), .on_device = to.space().is_device()}};
  auto run = static_cast<std::int64_t>(size_of(from.dtype()));
  for (std::size_t axis = from.shape().size(); axis-- > 0;) {
    const std::int64_t length = from.shape()[axis];
    const auto [least, most] = std::minmax({from.strides()[axis], to.strides()[axis]});
    if (length == 1) continue;
    if (copy.rows > 1 || least < run) return std::nullopt;
    if (most == run) {
      run *= length;
    } else {
      copy.rows = length;
      copy.from.pitch = from.strides()[axis];
      copy.to.pitch = to.strides()[axis];
    }
  }
  copy.row_bytes = run;
  return copy;
}

/// The same elements and strides on the processor, with all that lies between them.
Tensor downloaded_whole(const Tensor& tensor) {
  const auto [first, last] = extent_of(tensor);
  const Tensor bytes = Tensor::view(DType::u8, {last - first}, first, {}, {}, tensor.space()).to({});
  return Tensor::view(tensor.dtype(), tensor.shape(), bytes.data() + (tensor.address() - first), tensor.strides(),
                      bytes.owner());
}

}  // namespace

DeviceMemory& DeviceMemory::of(MemorySpace space) {
  invariant(open_device != nullptr && space.is_device());
  return open_device(space);
}

bool DeviceMemory::provide(DeviceMemory& (*open)(MemorySpace)) {
  open_device = open;
  return true;
}

void MemorySpace::synchronize() const {
  if (is_device()) DeviceMemory::of(*this).synchronize();
}

std::shared_ptr<std::byte> allocate_in(MemorySpace space, std::size_t bytes) {
  return space.is_device() ? DeviceMemory::of(space).allocate(bytes) : allocate(bytes);
}

void copy_with_device(const Tensor& from, const Tensor& to) {
  const MemorySpace source = from.space();
  const MemorySpace target = to.space();
  if (source.is_device() && target.is_device() && source != target) return from.to({}).copy_to(to);
  if (const std::optional<RowCopy> rows = as_rows(from, to))
    return DeviceMemory::of(source.is_device() ? source : target).copy(*rows);
  if (!from.is_packed()) return (source.is_device() ? downloaded_whole(from) : from).packed().copy_to(to);
  if (target.is_device())
    refuse("memory on {} with the strides {} cannot be written; give packed rows", target.name(),
           to_string(to.strides()));
  from.to({}).copy_to(to);
}

void fail_unreadable(const Type& type, MemorySpace space) {
  fail("{} lies on {}, where the processor cannot read it; copy it with to({{}}), or compile without device_outputs",
       to_string(type), space.name());
}

bool lies_in(const Data& data, const std::function<bool(MemorySpace)>& test) {
  if (data.kind() == Kind::image) return test(data.image().space());
  if (data.kind() == Kind::tensor) return test(data.tensor().space());
  if (data.kind() == Kind::record)
    return std::ranges::any_of(data.record(), [&](const auto& field) { return lies_in(field.second, test); });
  return data.is_list() && std::ranges::any_of(data.list(), [&](const Data& entry) { return lies_in(entry, test); });
}

Data Data::to(MemorySpace space) const {
  if (!lies_in(*this, [&](MemorySpace own) { return own != space; })) return *this;
  if (kind() == Kind::image) return image().to(space);
  if (kind() == Kind::tensor) return tensor().to(space);
  if (kind() == Kind::record) {
    Record fields = record();
    for (auto& [name, field] : fields) field = field.to(space);
    return fields;
  }
  List entries = list();
  for (Data& entry : entries) entry = entry.to(space);
  return entries;
}

std::pair<std::byte*, std::byte*> extent_of(const Tensor& tensor) {
  std::pair range{tensor.address(), tensor.address()};
  if (tensor.elements() == 0) return range;
  range.second += size_of(tensor.dtype());
  for (std::size_t axis = 0; axis < tensor.shape().size(); ++axis) {
    const std::int64_t reach = (tensor.shape()[axis] - 1) * tensor.strides()[axis];
    (reach < 0 ? range.first : range.second) += reach;
  }
  return range;
}

}  // namespace skerry
