// Shapes, types and models' descriptions in an archive.
#include <array>
#include <limits>

#include "store/codec.hpp"

namespace skerry::store {
namespace {

constexpr std::array kinds{"unknown", "tensor", "image", "region", "classes", "record", "object"};
constexpr std::array matrices{"bt601", "bt709", "bt2020"};
constexpr std::array ranges{"limited", "full"};

int decode_length(const Json& json) {
  return static_cast<int>(number_within(json, any_size, std::numeric_limits<int>::max()));
}

PixelFormat decode_format(const Json& json) {
  const Color color = parse_color(json.at("color").get<std::string>());
  const DType dtype = parse_dtype(json.at("dtype").get<std::string>());
  PixelFormat format =
      color == Color::plain ? PixelFormat::plain(json.at("channels"), dtype) : PixelFormat::of(color, dtype);
  format.matrix = decode_enum<YuvMatrix>(json.at("matrix"), matrices);
  format.range = decode_enum<YuvRange>(json.at("range"), ranges);
  return format;
}

Type decode_entry(const Json& json) {
  switch (decode_enum<Kind>(json.at("kind"), kinds)) {
    case Kind::tensor:
      return Type::tensor(parse_dtype(json.at("dtype").get<std::string>()), decode_shape(json.at("shape")));
    case Kind::image:
      return Type::image(decode_format(json), {decode_length(json.at("width")), decode_length(json.at("height"))});
    case Kind::region:
      return Type::region();
    case Kind::classes:
      return Type::classes();
    case Kind::record:
      return Type::record(decode_each(json.at("fields"), [](const Json& field) {
        return std::pair(field.at("name").get<std::string>(), decode_type(field.at("type")));
      }));
    case Kind::object:
      return Type::object(json.at("name"));
    case Kind::unknown:
      break;
  }
  return {};
}

Json encode_port(const ModelPort& port) {
  const auto& [name, type, aliases] = port;
  return {{"name", name}, {"type", encode(type)}, {"aliases", aliases}};
}

ModelPort decode_port(const Json& json) { return {json.at("name"), decode_type(json.at("type")), json.at("aliases")}; }

}  // namespace

Json encode(const Shape& shape) { return std::vector(shape.begin(), shape.end()); }

Shape decode_shape(const Json& json) {
  return Shape(decode_each(
      json, [](const Json& axis) { return number_within(axis, any_size, std::numeric_limits<std::int64_t>::max()); }));
}

Json encode(const Type& type) {
  Json json{{"kind", kinds.at(static_cast<std::size_t>(type.kind()))}};
  if (type.is_list()) json["list"] = true;
  if (type.kind() == Kind::tensor) json.update({{"dtype", to_string(type.dtype())}, {"shape", encode(type.shape())}});
  if (type.kind() == Kind::image) {
    const auto& [color, dtype, channels, matrix, range] = type.format();
    json.update({{"color", to_string(color)},
                 {"dtype", to_string(dtype)},
                 {"channels", channels},
                 {"matrix", matrices.at(static_cast<std::size_t>(matrix))},
                 {"range", ranges.at(static_cast<std::size_t>(range))},
                 {"width", type.size().width},
                 {"height", type.size().height}});
  }
  if (type.kind() == Kind::record)
    json["fields"] = encode_each(
        type.fields(), [](const auto& field) { return Json{{"name", field.first}, {"type", encode(field.second)}}; });
  if (type.kind() == Kind::object) json["name"] = type.name();
  return json;
}

Type decode_type(const Json& json) {
  const Type entry = decode_entry(json);
  return json.value("list", false) ? Type::list(entry) : entry;
}

Json encode(std::span<const Type> types) {
  return encode_each(types, [](const Type& type) { return encode(type); });
}

std::vector<Type> decode_types(const Json& json) { return decode_each(json, decode_type); }

Json encode(const ModelInfo& info) {
  const auto& [inputs, outputs, metadata, faster_precision] = info;
  return {{"inputs", encode_each(inputs, encode_port)},
          {"outputs", encode_each(outputs, encode_port)},
          {"metadata", metadata},
          {"faster_precision", faster_precision}};
}

ModelInfo decode_info(const Json& json) {
  return {decode_each(json.at("inputs"), decode_port), decode_each(json.at("outputs"), decode_port),
          json.at("metadata"), json.at("faster_precision")};
}

}  // namespace skerry::store
