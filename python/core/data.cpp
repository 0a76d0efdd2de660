// Types and data, and the arrays that they are made from and seen as.
#include <algorithm>
#include <cmath>
#include <mutex>

#include "arrays.hpp"

namespace skerry::python {
namespace {

using Numbers = std::vector<double>;
/// What a list of regions holds, flat and by name. NaN stands for what is not known.
using Columns = std::map<std::string, Numbers>;

constexpr std::array kinds{"unknown", "tensor", "image", "region", "classes", "record", "object"};

const char* name_of(Kind kind) { return kinds.at(static_cast<std::size_t>(kind)); }

Data view(nb::handle object, const std::string& dtype) {
  const auto array = nb::cast<nb::ndarray<nb::ro, nb::device::cpu>>(object);
  const auto [shape, strides] = layout_of(array);
  return Tensor::view(parse_dtype(dtype), shape, const_cast<void*>(array.data()), strides, hold(object.ptr()));
}

template <class... Traits>
nb::object array_of(const Tensor& given) {
  const Tensor tensor = given.to({});
  const nb::capsule owner(new Owner(tensor.owner()), [](void* kept) noexcept { delete static_cast<Owner*>(kept); });
  return as_ndarray<nb::numpy, Traits...>(tensor, owner, nb::device::cpu::value, 0).cast();
}

/// A tensor's one array, or one for each plane of an image.
nb::list arrays_of(const Data& data, bool writable) {
  const auto convert = writable ? array_of<> : array_of<nb::ro>;
  nb::list arrays;
  if (data.kind() == Kind::tensor) arrays.append(convert(data.tensor()));
  for (int plane = 0; data.kind() == Kind::image && plane < data.image().format().planes(); ++plane)
    arrays.append(convert(data.image().tensor(plane)));
  return arrays;
}

PixelFormat format_of(const std::string& color, DType dtype, int channels, int matrix, int range) {
  PixelFormat format =
      color == "plain" ? PixelFormat::plain(channels, dtype) : PixelFormat::of(parse_color(color), dtype);
  if (format.planar()) {
    format.matrix = static_cast<YuvMatrix>(matrix);
    format.range = static_cast<YuvRange>(range);
  }
  return format;
}

/// Rows may lie apart, but a row itself must be packed. Any other plane is copied.
Tensor as_plane(Tensor tensor, const PixelFormat& format, Size image, int plane) {
  const Size size = format.plane_size(plane, image);
  Shape wanted{size.height, size.width};
  if (format.plane_channels(plane) > 1) wanted.push_back(format.plane_channels(plane));
  if (const Shape shape = tensor.shape(); shape.size() == 3 && shape[2] == 1)
    tensor = Tensor::view(tensor.dtype(), {shape[0], shape[1]}, tensor.address(),
                          {tensor.strides()[0], tensor.strides()[1]}, tensor.owner(), tensor.space());
  if (tensor.type() != Type::tensor(format.dtype, wanted))
    throw UsageError("plane " + std::to_string(plane) + " of " + to_string(Type::image(format, image)) + " must be a " +
                     to_string(Type::tensor(format.dtype, wanted)) + ", not a " + to_string(tensor.type()));
  if (tensor.elements() == 0) return tensor;
  const Tensor row = tensor.slice(0, 1);
  if (row.is_packed() && tensor.strides()[0] >= static_cast<std::int64_t>(row.bytes())) return tensor;
  const Tensor copy(tensor.dtype(), tensor.shape(), tensor.space());
  tensor.copy_to(copy);
  return copy;
}

Data image_of(const std::vector<Data>& arrays, const Type& type) {
  const PixelFormat& format = type.format();
  if (std::ssize(arrays) != format.planes())
    throw UsageError(to_string(format) + " has " + std::to_string(format.planes()) + " planes, not " +
                     std::to_string(arrays.size()) + "; give an array for each");
  const auto tensors = std::make_shared<std::vector<Tensor>>();
  std::vector<Plane> planes;
  for (const Data& array : arrays) {
    const Tensor& tensor = tensors->emplace_back(as_plane(array.tensor(), format, type.size(), std::ssize(planes)));
    if (tensor.space() != tensors->front().space())
      throw UsageError("an image has planes on " + tensors->front().space().name() + " and on " +
                       tensor.space().name() + "; put them on one device");
    planes.push_back({tensor.address(), tensor.strides()[0]});
  }
  return Image::view(format, type.size(), planes, format.planar() ? Owner(tensors) : tensors->front().owner(),
                     tensors->front().space());
}

Data copied(const Data& data) {
  if (data.is_list()) {
    List list = data.list();
    for (Data& entry : list) entry = copied(entry);
    return list;
  }
  if (data.kind() == Kind::record) {
    Record record = data.record();
    for (auto& [name, field] : record) field = copied(field);
    return record;
  }
  if (data.kind() == Kind::tensor) {
    const Tensor copy(data.tensor().dtype(), data.tensor().shape(), data.tensor().space());
    data.tensor().copy_to(copy);
    return copy;
  }
  if (data.kind() != Kind::image) return data;
  const Image copy(data.image().format(), data.image().size(), data.image().space());
  data.image().copy_to(copy);
  return copy;
}

template <class T>
double or_nan(const std::optional<T>& number) {
  return number ? static_cast<double>(*number) : NAN;
}

nb::tuple columns_of(const Data& data) {
  Columns columns;
  nb::list labels;
  nb::list masks;
  const auto add = [&](const char* name, const auto& numbers) {
    Numbers& column = columns[name];
    column.insert(column.end(), numbers.begin(), numbers.end());
  };
  for (const Data& entry : data.is_list() ? data.list() : List{data}) {
    const Region& region = entry.empty() ? Region() : entry.region();
    const Box box = entry.empty() ? Box{NAN, NAN, NAN, NAN} : region.box();
    add("boxes", std::array{box.x1, box.y1, box.x2, box.y2});
    add("maps", (entry.empty() ? Transform::onto(box) : region.map).m);
    add("scores", std::array{or_nan(region.score)});
    add("ages", std::array{or_nan(region.age)});
    add("predicted", std::array{region.predicted});
    add("followed", std::array{region.followed});
    add("lifetimes", std::array{or_nan(region.lifetime)});
    const Box first = region.first_box.value_or(Box{NAN, NAN, NAN, NAN});
    add("first_boxes", std::array{first.x1, first.y1, first.x2, first.y2});
    add("classes", std::array{region.class_id.value_or(-1)});
    add("ids", std::array{region.id.value_or(-1)});
    add("parents", std::array{region.parent.value_or(-1)});
    add("frame_sizes", std::array{region.frame_size.width, region.frame_size.height});
    add("counts", std::array{region.points.size(), region.point_depths.size(), region.point_scores.size()});
    Numbers& points = columns["points"];
    for (const Point& point : region.points) points.insert(points.end(), {point.x, point.y});
    add("point_depths", region.point_depths);
    add("point_scores", region.point_scores);
    labels.append(region.label);
    masks.append(region.mask ? arrays_of(copied(*region.mask), true)[0] : nb::object(nb::none()));
  }
  // Bytes cost a fraction of what arrays do, and this runs for every frame.
  nb::dict doubles;
  for (const auto& [name, numbers] : columns)
    doubles[name.c_str()] = nb::bytes(numbers.data(), numbers.size() * sizeof(double));
  return nb::make_tuple(doubles, labels, masks);
}

/// The inverse of `columns_of`, for one region.
Data region_of(const Columns& columns, const std::string& label, const Data& mask) {
  const auto floats = [&](const char* name) {
    return std::vector<float>(columns.at(name).begin(), columns.at(name).end());
  };
  const auto number = [&](const char* name) { return columns.at(name).at(0); };
  const std::vector<float> bounds = floats("boxes");
  const Box box{bounds.at(0), bounds.at(1), bounds.at(2), bounds.at(3)};
  if (std::isnan(box.x1)) return {};
  Region region{.label = label, .point_depths = floats("point_depths"), .point_scores = floats("point_scores")};
  for (std::size_t i = 0; i < region.map.m.size(); ++i) region.map.m[i] = columns.at("maps").at(i);
  // A box that was changed outranks the map that it came from.
  if (region.box() != box) region.map = Transform::onto(box);
  if (!std::isnan(number("scores"))) region.score = number("scores");
  if (!std::isnan(number("ages"))) region.age = number("ages");
  region.predicted = number("predicted") != 0;
  region.followed = number("followed") != 0;
  if (!std::isnan(number("lifetimes"))) region.lifetime = number("lifetimes");
  if (const std::vector<float> first = floats("first_boxes"); !std::isnan(first.at(0)))
    region.first_box = Box{first.at(0), first.at(1), first.at(2), first.at(3)};
  if (number("classes") >= 0) region.class_id = number("classes");
  if (number("ids") >= 0) region.id = number("ids");
  if (number("parents") >= 0) region.parent = number("parents");
  const std::vector<float> points = floats("points");
  for (std::size_t i = 0; i + 1 < points.size(); i += 2) region.points.push_back({points[i], points[i + 1]});
  if (!mask.empty()) region.mask = mask.image();
  region.frame_size = {static_cast<int>(number("frame_sizes")), static_cast<int>(columns.at("frame_sizes").at(1))};
  return region;
}

/// Never released, since results may be written until the very end.
nb::handle json_of_object;

/// The value of an `Object` from Python. Its JSON is made once, by whichever thread asks first.
struct PythonObject {
  Owner object;
  std::mutex mutex;
  std::optional<std::string> json;
};
using SharedObject = std::shared_ptr<PythonObject>;

std::string json_of(const SharedObject& value) {
  const std::scoped_lock lock(value->mutex);
  if (!value->json) value->json = call_back<std::string>(json_of_object, nb::handle(held(value->object)));
  return *value->json;
}

Data object_of(nb::handle object) {
  return Object::of("python", std::make_shared<PythonObject>(hold(object.ptr())), json_of);
}

void bind_type(nb::module_& module) {
  bind_class<Type>(module, "Type")
      .def(nb::init<>())
      .def_static("image",
                  [](const std::string& color, const std::string& dtype, int channels, int width, int height,
                     int matrix, int range) {
                    return Type::image(format_of(color, parse_dtype(dtype), channels, matrix, range), {width, height});
                  })
      .def_static("tensor",
                  [](const std::string& dtype, const std::vector<std::int64_t>& shape) {
                    return Type::tensor(parse_dtype(dtype), Shape(shape));
                  })
      .def_static("region", &Type::region)
      .def_static("classes", &Type::classes)
      .def_static("record", &Type::record)
      .def_static("object", [] { return Type::object("python"); })
      .def_static("list_of", &Type::list)
      .def_static("record", &Type::record)
      .def("entry", &Type::entry)
      .def("admits", &Type::admits)
      .def("with_size",
           [](const Type& type, int width, int height) { return Type::image(type.format(), {width, height}); })
      .def("__str__", [](const Type& type) { return to_string(type); })
      .def_prop_ro("kind", [](const Type& type) { return name_of(type.kind()); })
      .def_prop_ro("is_list", &Type::is_list)
      .def_prop_ro("dtype", [](const Type& type) { return std::string(to_string(type.dtype())); })
      .def_prop_ro("rank", [](const Type& type) { return type.shape().size(); })
      .def_prop_ro("color", [](const Type& type) { return std::string(to_string(type.format().color)); })
      .def_prop_ro("matrix", [](const Type& type) { return static_cast<int>(type.format().matrix); })
      .def_prop_ro("range", [](const Type& type) { return static_cast<int>(type.format().range); })
      .def_prop_ro("fields", [](const Type& type) { return type.fields(); });
}

}  // namespace

Data unshared(const Data& data) {
  const auto alone = [](const Owner& owner) { return owner.use_count() == 1 && !held(owner); };
  if (data.kind() == Kind::tensor && alone(data.tensor().owner())) return data;
  // A decoder goes on reading the planes that it has handed out.
  if (data.kind() == Kind::image && !data.image().format().planar() && alone(data.image().owner())) return data;
  return copied(data);
}

void freeze_json(const Data& data) {
  if (data.is_list()) {
    for (const Data& entry : data.list()) freeze_json(entry);
  } else if (data.kind() == Kind::record) {
    for (const auto& [name, field] : data.record()) freeze_json(field);
  } else if (data.kind() == Kind::object && data.object().name() == "python") {
    data.object().json();
  }
}

void bind_data(nb::module_& module) {
  using Ranking = std::vector<std::pair<std::pair<int, float>, std::string>>;
  bind_type(module);
  module.def("write_objects_with", [](nb::object function) { json_of_object = function.release(); });
  auto data_class = bind_class<Data>(module, "Data");
  bind_device_arrays(data_class);
  data_class.def(nb::init<>())
      .def_static("of_array", &view)
      .def_static("of_planes", [](const std::vector<Data>& planes,
                                  const Type& type) { return unlocked([&] { return image_of(planes, type); }); })
      .def_static("of_region", &region_of)
      .def_static("of_classes",
                  [](const Ranking& ranking) {
                    Classes classes;
                    for (const auto& [pair, label] : ranking) classes.push_back({pair.first, pair.second, label});
                    return Data(std::move(classes));
                  })
      .def_static("of_entries", [](List list) { return Data(std::move(list)); })
      .def_static("of_fields", [](Record record) { return Data(std::move(record)); })
      .def_static("of_object", &object_of)
      .def_prop_ro("kind", [](const Data& data) { return data.is_list() ? "list" : name_of(data.kind()); })
      .def("type", &Data::type)
      .def("copy", [](const Data& data) { return unlocked([&] { return copied(data); }); })
      .def("arrays", &arrays_of)
      .def("columns", &columns_of)
      .def("classes",
           [](const Data& data) {
             Ranking ranking;
             for (const auto& [id, score, label] : data.classes()) ranking.push_back({{id, score}, label});
             return ranking;
           })
      .def("entries", [](const Data& data) { return data.list(); })
      .def("fields", [](const Data& data) { return data.record(); })
      .def_prop_ro("is_python", [](const Data& data) { return data.object().name() == "python"; })
      .def("object", [](const Data& data) { return nb::borrow(held(data.object().get<SharedObject>()->object)); })
      .def("json", [](const Data& data) { return data.object().json(); });
}

}  // namespace skerry::python
