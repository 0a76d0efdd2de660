#include "core/type_rules.hpp"

#include <algorithm>

namespace skerry {
namespace {

template <class Length>
Length common_length(Length a, Length b) {
  return a == b ? a : any_size;
}

/// It has `a`'s structure, so it does not admit `b` if that has another.
Type widened(const Type& a, const Type& b) {
  if (a.is_list()) return Type::list(widened(a.entry(), b.entry()));
  if (a.kind() != b.kind()) return a;
  if (a.kind() == Kind::image)
    return Type::image(
        a.format(), {common_length(a.size().width, b.size().width), common_length(a.size().height, b.size().height)});
  if (a.kind() == Kind::tensor && a.shape().size() == b.shape().size()) {
    Shape shape = a.shape();
    for (std::size_t axis = 0; axis < shape.size(); ++axis) shape[axis] = common_length(shape[axis], b.shape()[axis]);
    return Type::tensor(a.dtype(), shape);
  }
  if (a.kind() == Kind::record && a.fields().size() == b.fields().size()) {
    Type::Fields fields = a.fields();
    for (std::size_t i = 0; i < fields.size(); ++i) fields[i].second = widened(fields[i].second, b.fields()[i].second);
    return Type::record(std::move(fields));
  }
  return a;
}

}

std::optional<Type> common_type(const Type& a, const Type& b) {
  if (!a.known() || !b.known()) return a.known() ? a : b;
  const Type wide = widened(a, b);
  return wide.admits(b) ? std::optional(wide) : std::nullopt;
}

bool is_of_type(const Data& data, const Type& type) {
  if (data.empty() || data.is_list() != type.is_list()) return false;
  if (!data.is_list()) return type.admits(data.type());
  // The entries of a list are all of one format.
  const auto first = std::ranges::find_if_not(data.list(), &Data::empty);
  return first == data.list().end() || type.entry().admits(first->type());
}

bool has_open_sizes(const Type& type) {
  if (type.kind() == Kind::record)
    return std::ranges::any_of(type.fields(), [](const auto& field) { return has_open_sizes(field.second); });
  return type.kind() == Kind::image ? !type.size().known() : type.kind() == Kind::tensor && !type.shape().known();
}

bool forwards(const Op& op) { return std::ranges::count(op.ports, Entries::forwarded, &Port::entries) > 0; }

}
