#include "skerry/data.hpp"

#include <algorithm>

#include "core/fail.hpp"

namespace skerry {
namespace {

Type with_open_sizes(const Type& type) {
  if (type.kind() == Kind::image) return Type::image(type.format());
  if (type.kind() != Kind::tensor) return type;
  Shape shape;
  while (shape.size() < type.shape().size()) shape.push_back(any_size);
  return Type::tensor(type.dtype(), shape);
}

Type list_type(const List& list) {
  Type common;
  for (const Data& entry : list) {
    if (entry.empty()) continue;
    const Type type = entry.type();
    if (type.is_list()) refuse("lists are flat, and this one holds a list; join the entries");
    if (!common.known()) common = type;
    if (!common.admits(type)) common = with_open_sizes(common);
    if (!common.admits(type))
      refuse("a list holds both {} and {}; give entries of one type", to_string(common), to_string(type));
  }
  return Type::list(common.known() ? common : Type::region());
}

}

const void* Object::checked(const std::type_info& wanted) const {
  if (wanted != *type_) fail("a value of the type '{}' was read as another C++ type than it was made from", name_);
  return value_.get();
}

Data::Data(Region region) : value_(std::make_shared<const Region>(std::move(region))) {}
Data::Data(Classes classes) : value_(std::make_shared<const Classes>(std::move(classes))) {}
Data::Data(Record record) : value_(std::make_shared<const Record>(std::move(record))) {}
Data::Data(Object object) : value_(std::make_shared<const Object>(std::move(object))) {}
Data::Data(List list) : value_(std::make_shared<const List>(std::move(list))) {}
Data::Data(std::vector<Region> regions)
    : Data(List(std::make_move_iterator(regions.begin()), std::make_move_iterator(regions.end()))) {}

Kind Data::kind() const {
  constexpr std::array kinds{Kind::unknown, Kind::tensor, Kind::image,  Kind::region,
                             Kind::classes, Kind::record, Kind::object, Kind::unknown};
  return kinds[value_.index()];
}

Type Data::type() const {
  switch (kind()) {
    case Kind::tensor:
      return tensor().type();
    case Kind::image:
      return image().type();
    case Kind::region:
      return Type::region();
    case Kind::classes:
      return Type::classes();
    case Kind::object:
      return Type::object(object().name());
    case Kind::record: {
      Type::Fields fields;
      for (const auto& [name, field] : record()) fields.emplace_back(name, field.type());
      return Type::record(std::move(fields));
    }
    case Kind::unknown:
      break;
  }
  return is_list() ? list_type(list()) : Type();
}

template <class T>
const T& Data::get(const char* wanted) const {
  if (const T* held = std::get_if<T>(&value_)) return *held;
  fail("{} was asked of {}", wanted, empty() ? "a value that was skipped; test empty() first" : to_string(type()));
}

const Tensor& Data::tensor() const { return get<Tensor>("a tensor"); }
const Image& Data::image() const { return get<Image>("an image"); }
const Region& Data::region() const { return *get<Shared<Region>>("a region"); }
const Classes& Data::classes() const { return *get<Shared<Classes>>("a set of classes"); }
const Record& Data::record() const { return *get<Shared<Record>>("a record"); }
const Object& Data::object() const { return *get<Shared<Object>>("a user's own type"); }
const List& Data::list() const { return *get<Shared<List>>("a list"); }

const Data& Data::operator[](std::string_view field) const {
  for (const auto& [name, data] : record())
    if (name == field) return data;
  fail("there is no field '{}' in {}", field, to_string(type()));
}

std::vector<Region> Data::regions() const {
  if (empty()) return {};
  if (!is_list()) return {region()};
  std::vector<Region> result;
  for (const Data& entry : list())
    if (!entry.empty()) result.push_back(entry.region());
  return result;
}

bool Data::operator==(const Data& other) const {
  const auto same = [&]<class T>(const T& held) {
    if constexpr (requires { *held; }) {
      return *held == *std::get<T>(other.value_);
    } else {
      return held == std::get<T>(other.value_);
    }
  };
  return value_.index() == other.value_.index() && std::visit(same, value_);
}

}
