// Constants: what a user wrote, and whatever the compiler folded from that.
#include <cstring>

#include "store/codec.hpp"

namespace skerry::store {
namespace {

template <class T>
Json encode_optional(const std::optional<T>& maybe) {
  return maybe ? Json(*maybe) : Json();
}

template <class T>
std::optional<T> decode_optional(const Json& json) {
  return json.is_null() ? std::nullopt : std::optional(json.get<T>());
}

Json encode_image(Encoder& encoder, const Image& image) {
  Json planes = Json::array();
  for (int plane = 0; plane < image.format().planes(); ++plane) planes.push_back(encoder.encode(image.tensor(plane)));
  return {{"type", encode(image.type())}, {"planes", std::move(planes)}};
}

Image decode_image(const Decoder& decoder, const Json& json) {
  const Type type = decode_type(json.at("type"));
  const std::vector<Tensor> planes =
      decode_each(json.at("planes"), [&](const Json& plane) { return decoder.tensor(plane); });
  std::int64_t bytes = 0;
  for (const Tensor& plane : planes) bytes += static_cast<std::int64_t>(plane.bytes());
  if (type.kind() != Kind::image || std::ssize(planes) != type.format().planes() || bytes != type.bytes())
    malformed("an image's planes do not fit its type");
  const Image image(type.format(), type.size());
  for (int plane = 0; plane < type.format().planes(); ++plane) planes[plane].copy_to(image.tensor(plane));
  return image;
}

Json encode_region(Encoder& encoder, const Region& region) {
  // `first_box` and `followed` come from steps with state, so no constant has them.
  const auto& [map, score, class_id, label, points, point_depths, point_scores, mask, id, parent, age, frame_size,
               predicted, lifetime, first_box, followed, pixel_aspect] = region;
  Json json{{"map", map.m},
            {"score", encode_optional(score)},
            {"class", encode_optional(class_id)},
            {"label", label},
            {"points", encode_each(points, [](const Point& point) { return Json{point.x, point.y}; })},
            {"point_depths", point_depths},
            {"point_scores", point_scores},
            {"mask", mask ? encode_image(encoder, *mask) : Json()},
            {"id", encode_optional(id)},
            {"parent", encode_optional(parent)},
            {"age", encode_optional(age)},
            {"frame_size", Json::array({frame_size.width, frame_size.height})},
            {"predicted", predicted},
            {"lifetime", encode_optional(lifetime)}};
  // Left out where it can be, since Ray knows its results by the graph's hash.
  if (pixel_aspect != 1) json["pixel_aspect"] = pixel_aspect;
  return json;
}

Region decode_region(const Decoder& decoder, const Json& json) {
  Region region{
      .map = {json.at("map")},
      .score = decode_optional<float>(json.at("score")),
      .class_id = decode_optional<int>(json.at("class")),
      .label = json.at("label"),
      .points = decode_each(json.at("points"), [](const Json& point) { return Point{point.at(0), point.at(1)}; }),
      .point_depths = json.at("point_depths"),
      .point_scores = json.at("point_scores"),
      .id = decode_optional<std::int64_t>(json.at("id")),
      .parent = decode_optional<int>(json.at("parent")),
      .age = decode_optional<float>(json.value("age", Json())),
      .predicted = json.value("predicted", false),
      .lifetime = decode_optional<float>(json.value("lifetime", Json())),
      .pixel_aspect = json.value("pixel_aspect", 1.0),
  };
  if (const auto size = json.find("frame_size"); size != json.end()) region.frame_size = {size->at(0), size->at(1)};
  for (const std::vector<float>* each : {&region.point_depths, &region.point_scores})
    if (!each->empty() && each->size() != region.points.size()) malformed("a region's points differ in number");
  if (!json.at("mask").is_null()) region.mask = decode_image(decoder, json.at("mask"));
  return region;
}

}  // namespace

Json Encoder::encode(const Tensor& tensor) {
  const Tensor packed = tensor.packed();
  return {{"dtype", to_string(tensor.dtype())},
          {"shape", store::encode(tensor.shape())},
          {"blob", archive.add(Blob(std::string(as_text({packed.data(), packed.bytes()}))))}};
}

Tensor Decoder::tensor(const Json& json) const {
  const DType dtype = parse_dtype(json.at("dtype").get<std::string>());
  const Shape shape = decode_shape(json.at("shape"));
  const std::string bytes = archive.blob(json.at("blob")).read();
  // A double cannot overflow.
  auto expected = static_cast<double>(size_of(dtype));
  for (const std::int64_t length : shape) expected *= static_cast<double>(length);
  if (!shape.known() || expected != static_cast<double>(bytes.size()))
    malformed("a tensor's bytes do not fit its shape");
  Tensor tensor(dtype, shape);
  if (!bytes.empty()) std::memcpy(tensor.data(), bytes.data(), bytes.size());
  return tensor;
}

Json Encoder::encode(const Data& data) {
  if (data.is_list()) return {{"list", encode_each(data.list(), [&](const Data& entry) { return encode(entry); })}};
  switch (data.kind()) {
    case Kind::tensor:
      return {{"tensor", encode(data.tensor())}};
    case Kind::image:
      return {{"image", encode_image(*this, data.image())}};
    case Kind::region:
      return {{"region", encode_region(*this, data.region())}};
    case Kind::classes:
      return {{"classes", encode_each(data.classes(), [](const ClassScore& one) {
                 return Json{{"class", one.class_id}, {"score", one.score}, {"label", one.label}};
               })}};
    case Kind::record:
      return {{"record", encode_each(data.record(), [&](const auto& field) {
                 return Json{{"name", field.first}, {"data", encode(field.second)}};
               })}};
    case Kind::object:
      refuse("a constant of the type '{}' cannot be stored; pin the step that makes it, so that it is not folded",
             data.object().name());
    case Kind::unknown:
      break;
  }
  return nullptr;
}

Data Decoder::data(const Json& json) const {
  if (json.is_null()) return {};
  if (json.contains("tensor")) return tensor(json.at("tensor"));
  if (json.contains("image")) return decode_image(*this, json.at("image"));
  if (json.contains("region")) return decode_region(*this, json.at("region"));
  if (json.contains("classes"))
    return decode_each(json.at("classes"),
                       [](const Json& one) { return ClassScore{one.at("class"), one.at("score"), one.at("label")}; });
  if (json.contains("record"))
    return decode_each(json.at("record"), [&](const Json& field) {
      return std::pair(field.at("name").get<std::string>(), data(field.at("data")));
    });
  return decode_each(json.at("list"), [&](const Json& entry) { return data(entry); });
}

}  // namespace skerry::store
