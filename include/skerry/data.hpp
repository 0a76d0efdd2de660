// The values that pass between steps at run time.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <typeinfo>
#include <utility>
#include <variant>
#include <vector>

#include "skerry/image.hpp"
#include "skerry/region.hpp"
#include "skerry/tensor.hpp"

namespace SKERRY_API skerry {

class Data;

/// Entries of one type. An entry is empty where there was nothing to compute it from, such as a region without area.
using List = std::vector<Data>;
/// Several results by name, in the order of their type's fields.
using Record = std::vector<std::pair<std::string, Data>>;

/// A value of a user's own type, which Skerry passes along without looking inside.
class Object {
 public:
  /// `name` is the name in `Type::object`. `to_json` gives the JSON text that stands for the value in results.
  template <class T>
  static Object of(std::string name, T value, std::string (*to_json)(const T&) = nullptr) {
    auto held = std::make_shared<const T>(std::move(value));
    std::function<std::string()> json;
    if (to_json) json = [held, to_json] { return to_json(*held); };
    return {std::move(name), held, typeid(T), std::move(json)};
  }

  template <class T>
  const T& get() const {
    return *static_cast<const T*>(checked(typeid(T)));
  }
  const std::string& name() const { return name_; }
  /// "null" if the type has no JSON form.
  std::string json() const { return json_ ? json_() : "null"; }

  bool operator==(const Object& other) const { return value_ == other.value_; }

 private:
  Object(std::string name, Owner value, const std::type_info& type, std::function<std::string()> json)
      : name_(std::move(name)), value_(std::move(value)), type_(&type), json_(std::move(json)) {}
  const void* checked(const std::type_info& wanted) const;

  std::string name_;
  Owner value_;
  const std::type_info* type_;
  std::function<std::string()> json_;
};

/// What flows through a pipeline. It is cheap to copy. Empty data means "skipped": ops downstream skip too.
class Data {
 public:
  Data() = default;
  // NOLINTBEGIN(*-explicit-constructor, *-explicit-conversions)
  Data(Tensor tensor) : value_(std::move(tensor)) {}
  Data(Image image) : value_(std::move(image)) {}
  Data(Region region);
  Data(Classes classes);
  Data(Record record);
  Data(Object object);
  Data(List list);
  Data(std::vector<Region> regions);
  // NOLINTEND(*-explicit-constructor, *-explicit-conversions)

  bool empty() const { return value_.index() == 0; }
  bool is_list() const { return std::holds_alternative<Shared<List>>(value_); }
  /// `unknown` for a list and for empty data.
  Kind kind() const;
  /// Of a list whose entries differ in size, the sizes are left open. A list with nothing in it counts as regions.
  Type type() const;

  /// Each throws an `Error` if the data is of another kind.
  const Tensor& tensor() const;
  const Image& image() const;
  const Region& region() const;
  const Classes& classes() const;
  const Record& record() const;
  const Object& object() const;
  const List& list() const;
  /// A record's field.
  const Data& operator[](std::string_view field) const;
  /// The entries of a list that are not empty, or the one region, or nothing for empty data.
  std::vector<Region> regions() const;
  /// The same with every image and tensor in that memory space, those in lists and records too.
  Data to(MemorySpace space) const;

  bool operator==(const Data& other) const;

 private:
  template <class T>
  using Shared = std::shared_ptr<const T>;
  template <class T>
  const T& get(const char* wanted) const;

  std::variant<std::monostate, Tensor, Image, Shared<Region>, Shared<Classes>, Shared<Record>, Shared<Object>,
               Shared<List>>
      value_;
};

}  // namespace skerry
