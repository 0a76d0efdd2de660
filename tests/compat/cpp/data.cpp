// Types, tensors, images, regions and parameters.
#include <array>

#include "check.hpp"

namespace {

using enum sk::DType;

void use_types() {
  check(sk::size_of(f16) == 2 && sk::to_string(boolean) == "bool" && sk::parse_dtype("i64") == i64);
  check(sk::to_string(sk::Color::nv12) == "nv12" && sk::parse_color("lab") == sk::Color::lab);

  sk::Shape shape{1, 3};
  shape.push_back(sk::any_size);
  check(shape.size() == 3 && !shape.empty() && !shape.known() && shape.elements() == sk::any_size);
  shape[2] = 4;
  check(shape == sk::Shape(std::vector<std::int64_t>{1, 3, 4}) && sk::to_string(shape) == "1x3x4");
  check(shape.end() - shape.begin() == 3 && sk::Shape::max_rank >= 8);

  const sk::PixelFormat yuv{sk::Color::nv12, u8, 3, sk::YuvMatrix::bt709, sk::YuvRange::full};
  const auto [width, height] = yuv.plane_size(1, {5, 4});
  check(width == 3 && height == 2 && yuv.planar() && yuv.planes() == 2 && yuv.plane_channels(1) == 2);
  check(sk::PixelFormat::plain(2, f32).color == sk::Color::plain && sk::PixelFormat::of(sk::Color::rgba).channels == 4);
  check(!sk::Size{}.known() && !sk::to_string(yuv).empty());

  const sk::Type open = sk::Type::image(sk::PixelFormat::of(sk::Color::bgr, u16));
  const sk::Type sized = sk::Type::image(open.format(), {4, 2});
  check(open.admits(sized) && !sized.admits(sk::Type::region()) && sized.bytes() == 48 && sized.size().width == 4);
  check(open.kind() == sk::Kind::image && open.dtype() == u16 && open.known() && !sk::Type().known());
  const sk::Type list = sk::Type::list(sk::Type::classes());
  check(list.is_list() && list.kind() == sk::Kind::classes && list.entry() == sk::Type::classes());
  const sk::Type record = sk::Type::record({{"a", sk::Type::tensor(i8, {2})}, {"b", sk::Type::object("Mine")}});
  check(record.fields()[0].second.shape() == sk::Shape{2} && record.fields()[1].second.name() == "Mine");
  check(!sk::to_string(record).empty());
}

void use_memory() {
  std::array<std::int16_t, 6> numbers{1, 2, 3, 4, 5, 6};
  const sk::Tensor columns = sk::Tensor::view(i16, {3, 2}, numbers.data(), {2, 6}, sk::Owner());
  check(!columns.is_packed() && columns.strides()[1] == 6 && !columns.owner() && columns.dtype() == i16);
  check(columns.packed().values<std::int16_t>()[1] == 4 && columns.elements() == 6 && columns.bytes() == 12);
  check(columns.slice(1, 1).numbers() == std::vector<double>{2, 5} && columns.data() != nullptr);
  const sk::Tensor copy(i16, columns.shape());
  columns.copy_to(copy);
  check(copy.reshaped({6}) == sk::Tensor::of(i16, {6}, {1, 4, 2, 5, 3, 6}) && copy.type() == columns.type());

  std::array<std::uint8_t, 6> pixels{1, 2, 0, 3, 4, 0};
  const sk::Image padded = sk::Image::view(sk::PixelFormat::of(sk::Color::gray), {2, 2}, pixels.data(), 3);
  const auto [data, stride] = padded.plane();
  check(stride == 3 && padded.row(1)[1] == 4 && padded.width() == 2 && padded.height() == 2 && !padded.owner());
  const sk::Image packed(padded.format(), padded.size());
  padded.copy_to(packed);
  check(packed == padded && packed.tensor().numbers() == std::vector<double>{1, 2, 3, 4});
  const std::array planes{sk::Plane{data, 3}, sk::Plane{data + 3, 2}};
  const sk::Image nv12 = sk::Image::view(sk::PixelFormat::of(sk::Color::nv12), {2, 2}, planes);
  check(nv12.row<std::uint8_t>(0, 1)[0] == 3 && nv12.tensor(1).elements() == 2 && nv12.type().format().planar());
}

void use_regions() {
  sk::Region region = sk::Region::of({2, 4, 12, 10});
  const auto [x1, y1, x2, y2] = region.box();
  const auto [x, y] = region.center();
  check(x1 == 2 && y1 == 4 && x2 == 12 && y2 == 10 && x == 7 && y == 7 && region.box().width() == 10);
  check(region.valid() && region.width() == 10 && region.height() == 6 && region.corners()[1] == sk::Point{12, 4});
  const sk::Transform map = sk::Transform::onto(region.box());
  check(map == region.map && map.axis_aligned() && near((map.inverse() * map)({3, 5}).y, 5) && map.m[8] == 1);
  region = {.map = map,
            .score = 0.5,
            .class_id = 1,
            .label = "dog",
            .points = {{3, 5}},
            .point_depths = {1},
            .point_scores = {0.5},
            .mask = gray_image(255),
            .id = 7,
            .parent = 0,
            .age = 1,
            .frame_size = {32, 24}};

  const sk::Data list = std::vector{region};
  check(list.is_list() && list.list()[0].region() == region && list.regions().size() == 1 && sk::Data().empty());
  check(list.type() == sk::Type::list(sk::Type::region()) && sk::Data(sk::List{region}) == list);
  const sk::Data record = sk::Record{{"best", sk::Classes{{2, 0.25, "red"}}}, {"note", sk::Object::of("Note", 5)}};
  const auto& [class_id, score, label] = record["best"].classes()[0];
  check(class_id == 2 && score == 0.25 && label == "red" && record.kind() == sk::Kind::record);
  const sk::Object& note = record.record()[1].second.object();
  check(note.get<int>() == 5 && note.name() == "Note" && note.json() == "null");
  check(throws<sk::Error>([&] { record.tensor(); }) && throws<std::runtime_error>([&] { note.get<float>(); }));
}

void use_params() {
  sk::Params params{{"on", true}, {"n", 3}, {"text", "a"}, {"size", sk::Size{4, 2}}, {"dtype", f32}};
  params.set("numbers", std::vector<double>{1, 2}).set("texts", std::vector<std::string>{"b"});
  params.set("color", sk::Color::rgb).set("rows", sk::Tensor::of(f64, {2}, {7})).set("none", std::optional<int>());
  check(params.flag("on") && params.integer("n") == 3 && params.number("n") == 3 && params.text("color") == "rgb");
  check(params.size("size") == sk::Size{4, 2} && params.dtype("dtype") == f32 && params.numbers("numbers")[1] == 2);
  check(params.texts("texts")[0] == "b" && params.tensor("rows").numbers()[1] == 7 && !params.has("none"));
  check(std::get<double>(params["n"].variant()) == 3 && sk::to_string(params["n"]) == "3" && params != sk::Params());
  int given = 0;
  for (const auto& [name, value] : params) given += value.given() && !name.empty() ? 1 : 0;
  check(given == 9);
}

}

void use_data() {
  use_types();
  use_memory();
  use_regions();
  use_params();
}
