// A detector whose outputs the input gives, shapes and numbers, and the steps that usually take its regions.
#include <cmath>
#include <cstring>

#include "core/fail.hpp"
#include "fuzz.hpp"
#include "skerry/skerry.hpp"
#include "support/stub_model.hpp"
#include "support/support.hpp"

namespace skerry::fuzz {
namespace {

/// The outputs' last two axes, for an input of 32x32.
struct Family {
  std::string decoder;
  std::vector<std::tuple<std::string, int, int>> outputs;
  /// In place of a decoder: what an Ultralytics export says of itself.
  std::string task;
  bool end_to_end = false;
};

const std::vector<Family>& families() {
  static const std::vector<Family> all = [] {
    Family yunet{"yunet"};
    for (const int stride : {8, 16, 32})
      for (const auto& [head, columns] : {std::pair{"cls", 1}, {"obj", 1}, {"bbox", 4}, {"kps", 10}})
        yunet.outputs.emplace_back(fmt::format("{}_{}", head, stride), 1024 / stride / stride, columns);
    return std::vector<Family>{yunet,
                               {"ssd", {{"a", 4, 7}}},
                               {"boxes", {{"a", 4, 6}}},
                               {"blazeface", {{"a", 56, 8}, {"b", 56, 1}}},
                               {"yolov5", {{"a", 63, 7}}},
                               {"yolov8", {{"a", 6, 21}}},
                               {"yolox", {{"a", 21, 7}}},
                               {"detr", {{"logits", 4, 3}, {"pred_boxes", 4, 4}}},
                               {"detr_sigmoid", {{"logits", 12, 3}, {"pred_boxes", 12, 4}}},
                               {"rtdetr", {{"a", 4, 6}}},
                               {"yolov7", {{"a", 4, 7}}},
                               {"boxes", {{"boxes", 4, 4}, {"scores", 1, 4}, {"labels", 1, 4}}},
                               {"ssd",
                                {{"detection_boxes", 4, 4},
                                 {"detection_scores", 1, 4},
                                 {"detection_classes", 1, 4},
                                 {"num_detections", 1, 1}}},
                               {"", {{"a", 11, 21}}, "pose"},
                               {"", {{"a", 6, 21}}, "obb"},
                               {"", {{"a", 7, 21}, {"prototypes", 8, 8}}, "segment"},
                               {"", {{"a", 4, 12}}, "pose", true},
                               {"", {{"a", 4, 7}}, "obb", true},
                               {"", {{"a", 4, 8}, {"prototypes", 8, 8}}, "segment", true}};
  }();
  return all;
}

std::vector<Tensor> answers;

Shape shape_of(const std::string& output, std::int64_t rows, std::int64_t columns) {
  return output == "prototypes" ? Shape{1, 2, rows, columns} : Shape{1, rows, columns};
}

Pipeline pipeline_for(const Family& family, bool weighted) {
  test::StubModel stub{.inputs = {{"x", Type::tensor(DType::f32, {1, 3, 32, 32})}},
                       .compute = [](std::span<const Tensor>) { return answers; }};
  for (const auto& output : family.outputs)
    stub.outputs.push_back(
        {std::get<0>(output), Type::tensor(DType::f32, shape_of(std::get<0>(output), any_size, any_size))});
  ModelData data = *test::stub_model(stub, {.labels = {"cat"}, .input = {{"color", "rgb"}, {"fit", "letterbox"}}});
  data.info.metadata = {
      {"task", family.task}, {"kpt_shape", "[2, 3]"}, {"end2end", family.end_to_end ? "True" : "False"}};
  const Model model = std::make_shared<ModelData>(std::move(data));
  const Value frame = input("frame");
  const Value found = detect(
      model, frame, {.decoder = family.decoder, .iou = 0.4, .merge = weighted ? "weighted" : "best", .limit = 8});
  const Value followed = step("track", {found}, {{"confirm", weighted}});
  const Value crops =
      to_tensor(frame, step("align", {found}, {{"scale", 1.5}}), {.size = Size{4, 4}, .color = Color::rgb});
  return compile({{frame}, {found, crops, step("draw", {frame, {"regions", followed}})}},
                 {.backends = {"opencv"}, .threads = 1});
}

/// Mostly the usual length.
std::int64_t take_length(std::string_view& input, int usual) {
  const unsigned byte = take_byte(input);
  return byte < 192 ? usual : byte - 192;
}

void run(std::string_view input) {
  static std::map<unsigned, Pipeline> pipelines;
  const unsigned choice = take_byte(input) % (2 * families().size());
  const Family& family = families()[choice / 2];
  if (!pipelines.contains(choice)) pipelines.emplace(choice, pipeline_for(family, choice % 2 == 1));

  answers.clear();
  for (const auto& [name, rows, columns] : family.outputs) {
    const std::int64_t height = take_length(input, rows);
    answers.push_back(Tensor::of(DType::f32, shape_of(name, height, take_length(input, columns)), {0}));
  }
  // A short input is used again and again.
  for (std::size_t at = 0; const Tensor& answer : answers)
    for (std::byte& byte : std::span(answer.data(), input.empty() ? 0 : answer.bytes()))
      byte = static_cast<std::byte>(input[at++ % input.size()]);

  static const Image frame = test::noise(PixelFormat::of(Color::bgr), {24, 16});
  for (const Region& region : pipelines.at(choice)({frame}).outputs()[0].regions()) {
    const Box box = region.box();
    const bool inside = box.x1 >= 0 && box.y1 >= 0 && box.x2 <= 24.01F && box.y2 <= 16.01F;
    invariant((inside || family.task == "obb") && std::isfinite(*region.score));
  }
}

std::vector<std::string> seeds() {
  constexpr std::array numbers{0.25F, 0.5F, 0.75F, 9.0F, 0.875F, 1.0F, 2.0F};
  std::vector<std::string> inputs;
  for (std::size_t choice = 0; choice < 2 * families().size(); ++choice) {
    const std::string usual_shapes(2 * families()[choice / 2].outputs.size(), '\0');
    inputs.push_back((static_cast<char>(choice) + usual_shapes)
                         .append(reinterpret_cast<const char*>(numbers.data()), sizeof numbers));
  }
  return inputs;
}

const bool added = add_target({"decoders", seeds, run});

}  // namespace
}  // namespace skerry::fuzz
