#include "io/pipeline_file/types.hpp"

#include "core/node.hpp"
#include "io/pipeline_file/parse_error.hpp"
#include "io/pipeline_file/values.hpp"

namespace skerry::pipeline_file {
namespace {

ParamValue lengths_of(const Shape& shape) { return std::vector<double>(shape.begin(), shape.end()); }

constexpr double max_length = std::numeric_limits<int>::max();

/// In the order of `Kind`.
const std::vector<std::string> kinds{"any", "tensor", "image", "region", "classes", "record", "object"};
const std::vector<std::string> matrices{"bt601", "bt709", "bt2020"};
const std::vector<std::string> ranges{"limited", "full"};

const Param kind_key{.name = "kind", .kind = ParamKind::text, .choices = kinds};
const Param shape_key{.name = "shape", .kind = ParamKind::integers, .min = any_size, .max = max_length};

std::vector<Param> type_keys(Kind kind) {
  std::vector<Param> keys{kind_key, {.name = "list", .kind = ParamKind::flag, .fallback = false}};
  if (kind == Kind::object) keys.push_back({.name = "name", .kind = ParamKind::text});
  if (kind == Kind::tensor) {
    keys.push_back({.name = "dtype", .kind = ParamKind::text, .fallback = "f32"});
    keys.push_back(shape_key);
  }
  if (kind == Kind::image) {
    keys.push_back({.name = "color", .kind = ParamKind::text});
    keys.push_back({.name = "dtype", .kind = ParamKind::text, .fallback = "u8"});
    keys.push_back({.name = "channels", .kind = ParamKind::integer, .fallback = 3, .min = 1, .max = 4});
    keys.push_back({.name = "matrix", .kind = ParamKind::text, .fallback = "bt601", .choices = matrices});
    keys.push_back({.name = "range", .kind = ParamKind::text, .fallback = "limited", .choices = ranges});
    keys.push_back({.name = "size", .kind = ParamKind::size, .fallback = Size{}, .min = any_size, .max = max_length});
  }
  return keys;
}

Type image_type(const Params& params) {
  const Color color = parse_color(params.text("color"));
  PixelFormat format = color == Color::plain ? PixelFormat::plain(params.integer("channels"), params.dtype("dtype"))
                                             : PixelFormat::of(color, params.dtype("dtype"));
  format.matrix = choice<YuvMatrix>(matrices, params.text("matrix"));
  format.range = choice<YuvRange>(ranges, params.text("range"));
  return Type::image(format, params.size("size"));
}

Type entry_type(Kind kind, const Params& params, Type::Fields fields) {
  switch (kind) {
    case Kind::tensor:
      return Type::tensor(params.dtype("dtype"), shape_of(params.numbers("shape")));
    case Kind::image:
      return image_type(params);
    case Kind::region:
      return Type::region();
    case Kind::classes:
      return Type::classes();
    case Kind::record:
      return Type::record(std::move(fields));
    case Kind::object:
      return Type::object(params.text("name"));
    case Kind::unknown:
      break;
  }
  return {};
}

}

Shape read_shape(const Item& item) {
  return shape_of(check_params({&shape_key, 1}, {{"shape", read_param(item, shape_key)}}).numbers("shape"));
}

Type read_type(const Item& item) {
  if (item.is_null()) return {};
  const Item* kind_name = item.find("kind");
  if (kind_name == nullptr) refuse_at(item.line, "a type needs a 'kind', as in {{kind: image, color: bgr}}");
  read_param(*kind_name, kind_key);
  const auto kind = choice<Kind>(kinds, kind_name->text);

  Item rest = item;
  Type::Fields fields;
  if (kind == Kind::record) {
    for (const Item& field : entries_of(item, "fields")) fields.emplace_back(field.key, read_type(field));
    std::erase_if(rest.items, [](const Item& entry) { return entry.key == "fields"; });
  }
  const std::vector<Param> keys = type_keys(kind);
  const Params params = check_params(keys, read_params(rest, keys));
  const Type entry = entry_type(kind, params, std::move(fields));
  return params.flag("list") ? Type::list(entry) : entry;
}

Item write_shape(const Shape& shape) { return write_param(lengths_of(shape)); }

Item write_type(const Type& type) {
  Params params{{"kind", kinds[static_cast<std::size_t>(type.kind())]}};
  if (type.is_list()) params.set("list", true);
  if (type.kind() == Kind::object) params.set("name", type.name());
  if (type.kind() == Kind::tensor) params.set("dtype", type.dtype()).set("shape", lengths_of(type.shape()));
  if (type.kind() == Kind::image) {
    const PixelFormat& format = type.format();
    params.set("color", format.color).set("dtype", format.dtype);
    if (format.color == Color::plain) params.set("channels", format.channels);
    if (format.planar()) {
      params.set("matrix", matrices[static_cast<std::size_t>(format.matrix)]);
      params.set("range", ranges[static_cast<std::size_t>(format.range)]);
    }
    if (type.size() != Size{}) params.set("size", type.size());
  }
  Item map = write_params(params);
  if (type.kind() == Kind::record) {
    Item fields = Item::map();
    for (const auto& [name, field] : type.fields()) fields.add(name, write_type(field));
    map.add("fields", std::move(fields));
  }
  return map;
}

}
