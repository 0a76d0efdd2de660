#include "guesses.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "objections.hpp"
#include "skerry/graph.hpp"

namespace skerry::cli {
namespace {

/// Few networks take every size, and most take a multiple of 32.
constexpr int free_side = 640;

bool may_be_picture(const ModelPort& port) {
  const Shape& shape = port.type.shape();
  const auto colours = [](std::int64_t length) { return length == 1 || length == 3 || length == any_size; };
  return shape.size() >= 3 && shape.size() <= 4 &&
         (colours(shape[shape.size() - 3]) || colours(shape[shape.size() - 1]));
}

bool has_port(const std::vector<ModelPort>& ports, std::string_view name) {
  return std::ranges::count(ports, name, &ModelPort::name) > 0;
}

/// PaddleOCR's recognisers, and those exported like them.
bool reads_text(const ModelData& model) {
  const std::vector<ModelPort>& outputs = model.info.outputs;
  return outputs.size() == 1 && outputs[0].type.shape().size() == 3 &&
         (model.info.metadata.contains("character") || outputs[0].name.starts_with("softmax"));
}

/// The ops' own rules say what fits a model. The type is `unknown` if they refuse it.
Type type_of(const char* op, const Model& model, Params params = {}, Size frame = {free_side, free_side}) {
  try {
    return step(op, {input("frame", Type::image({}, frame))}, params.set("model", model)).type();
  } catch (const Error&) {
    return {};
  }
}

/// A model that takes a picture, and does not say how.
class Subject {
 public:
  Subject(const Model& given, const Type& picture) : dtype_(picture.dtype()) {
    const Shape& shape = picture.shape();
    const std::int64_t first = shape[shape.size() - 3];
    const std::int64_t last = shape[shape.size() - 1];
    const bool channels_last = (last == 1 || last == 3) && first != 1 && first != 3;
    const std::int64_t height = channels_last ? first : shape[shape.size() - 2];
    const std::int64_t width = channels_last ? shape[shape.size() - 2] : last;
    gray_ = (channels_last ? last : first) == 1;
    free_size = width == any_size || height == any_size;
    const Size usual = reads_text(*given) ? Size{320, 48} : Size{free_side, free_side};
    size = {width == any_size ? usual.width : static_cast<int>(width),
            height == any_size ? usual.height : static_cast<int>(height)};
    const auto prepared = std::make_shared<ModelData>(*given);
    prepared->options.input.set("color", gray_ ? "gray" : "rgb");
    model = prepared;
    outputs = type_of("infer", model, {}, size);
  }

  /// The `input` keys. A model that takes u8 mostly takes the pixels as they are, and one that takes i8 is quantised.
  std::string keys(std::string_view color = "rgb", std::string_view fit = "fit: stretch",
                   std::string_view levels = "scale: 1, mean: 0, std: 1") const {
    std::string text = fmt::format("color: {}, {}{}", gray_ ? "gray" : color, size_key(", "), fit);
    if (dtype_ != DType::u8) text += fmt::format(", {}", levels);
    return dtype_ == DType::i8 ? text + ", quantize: true" : text;
  }
  std::string size_key(std::string_view after = "") const {
    return free_size ? fmt::format("size: [{}, {}]{}", size.width, size.height, after) : "";
  }
  /// Empty if there are several outputs.
  Shape shape() const { return outputs.kind() == Kind::tensor ? outputs.shape() : Shape(); }
  bool gives(std::string_view output) const { return has_port(model->info.outputs, output); }

  Model model;
  Size size;
  bool free_size = false;
  Type outputs;

 private:
  DType dtype_;
  bool gray_ = false;
};

Guess of_recipe(const std::string& recipe, const std::string& function, const std::string& model) {
  return {.name = "the recipe " + recipe,
          .step = fmt::format("op: {}, in: frame", function),
          .recipe = recipe,
          .model = model,
          .remark = fmt::format("`skerry recipes {}` says more", recipe)};
}

/// Whether a YOLO has this many cells: those of the strides 8 to 32, perhaps with 4 or 64.
bool is_pyramid(std::int64_t cells, Size input) {
  const auto at = [&](std::int64_t stride) {
    return ((input.width + stride - 1) / stride) * ((input.height + stride - 1) / stride);
  };
  const std::int64_t more = cells - at(8) - at(16) - at(32);
  return more == 0 || more == at(4) || more == at(64);
}

enum class Likelihood : std::uint8_t { none, doubtful, usual };

/// Several decoders take almost any matrix, but their models' exports have few shapes.
Likelihood likelihood(std::string_view decoder, const Subject& subject) {
  using enum Likelihood;
  const Shape shape =
      subject.outputs.kind() == Kind::record ? subject.outputs.fields()[0].second.shape() : subject.shape();
  const std::int64_t rows = shape.size() < 2 ? 1 : shape[shape.size() - 2];
  const std::int64_t columns = shape.empty() ? 1 : shape[shape.size() - 1];
  // A plain vector would pass for one candidate.
  if (subject.outputs.kind() == Kind::tensor && shape.size() < 3 && rows == 1 && columns != 6 && columns != 7)
    return none;
  const auto many = [](std::int64_t candidates, std::int64_t values) {
    return candidates == any_size || (candidates >= 64 && candidates > values) ? doubtful : none;
  };
  if (decoder == "yolov8") return is_pyramid(columns, subject.size) ? usual : many(columns, rows);
  if (decoder == "yolov5") return rows % 3 == 0 && is_pyramid(rows / 3, subject.size) ? usual : many(rows, columns);
  if (decoder == "rtdetr") {
    if (rows > 1000 || shape.size() != 3) return none;
    return rows % 100 == 0 ? usual : many(rows, columns);
  }
  // Its suppression is in the network, which leaves few rows.
  if (decoder == "boxes" || decoder == "yolov7") return rows > 2000 || rows == 1 ? doubtful : usual;
  if (decoder == "ssd" && subject.outputs.kind() == Kind::tensor && shape.size() < 4)
    return rows > 2000 || rows == 1 ? doubtful : usual;
  return usual;
}

/// What the publishers of each family do.
std::string keys_for(std::string_view decoder, const Subject& subject) {
  constexpr std::string_view unit = "scale: 1/255";
  if (decoder == "yolox") return subject.keys("bgr", "fit: letterbox, anchor: top_left, pad: 114");
  if (decoder == "yunet") return subject.keys("bgr", "fit: letterbox, anchor: top_left");
  if (decoder == "blazeface") return subject.keys("rgb", "fit: letterbox", "scale: 2/255, mean: 1");
  if (decoder == "ssd") return subject.keys(subject.outputs.kind() == Kind::record ? "rgb" : "bgr");
  if (decoder == "detr" || (decoder == "detr_sigmoid" && subject.gives("dets")))
    return subject.keys("rgb", "fit: stretch", "scale: 1/255, mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225]");
  if (decoder == "detr_sigmoid" || decoder == "rtdetr") return subject.keys("rgb", "fit: stretch", unit);
  return subject.keys("rgb", "fit: letterbox, pad: 114", unit);
}

void add_detectors(const Subject& subject, std::vector<Guess>& guesses) {
  // Of two that take the same shapes and find nothing in the picture, the first wins.
  std::vector<std::string> decoders{"yunet",  "blazeface", "detr", "detr_sigmoid", "yolox", "yolov5",
                                    "yolov8", "boxes",     "ssd",  "yolov7",       "rtdetr"};
  const auto prefer = [&](std::string_view decoder) {
    std::ranges::stable_partition(decoders, [&](const std::string& name) { return name == decoder; });
  };
  if (subject.shape().size() == 2) prefer("yolov7");
  if (subject.gives("dets")) prefer("detr_sigmoid");
  for (const std::string& decoder : decoders) {
    const Likelihood likely = likelihood(decoder, subject);
    if (likely == Likelihood::none || !type_of("detect", subject.model, {{"decoder", decoder}}, subject.size).known())
      continue;
    guesses.push_back({.name = "the decoder " + decoder,
                       .step = "op: detect, model: net, in: frame, decoder: " + decoder,
                       .input = keys_for(decoder, subject),
                       .finds_boxes = true,
                       .doubtful = likely == Likelihood::doubtful});
    if (decoder == "yolox")
      guesses.back().objection = [](const Tensor& output, const Image&) {
        return lacks_objectness(output) ? "its fifth column is no objectness" : "";
      };
  }
}

/// YOLOv6 has YOLOX's shape, and so has YOLOv8 from some converters. They are tried first: YOLOX's pixels of 0 to 255
/// would drive their outputs to numbers that tell nothing.
void add_lookalikes_of_yolox(const Subject& subject, std::vector<Guess>& guesses) {
  const Shape shape = subject.shape();
  if (shape.size() != 3 || shape[2] < 5 || !is_pyramid(shape[1], subject.size)) return;
  if (shape[2] > 5)
    guesses.push_back({.name = "YOLOv6",
                       .step = "op: detect, model: net, in: frame, decoder: yolov5",
                       .input = keys_for("yolov5", subject),
                       .finds_boxes = true,
                       .objection = [](const Tensor& output, const Image&) { return unlike_yolov6(output); }});
  guesses.push_back({.name = "a transposed YOLOv8",
                     .step = "op: detect, model: net, in: frame, decoder: transposed_yolov8",
                     .input = keys_for("yolov8", subject),
                     .functions = R"yaml(  transposed_yolov8:
    in: [raw]
    params: {score: 0.25, iou: 0.7}
    steps:
      kept: {expr: "raw[0][reduce_max(raw[0, :, 4:], axis=1) >= score]"}
      halves: {expr: "kept[:, 2:4] / 2"}
      best: {expr: "stack(reduce_max(kept[:, 4:], axis=1), argmax(kept[:, 4:], axis=1), axis=1)"}
      rows: {expr: "concat(kept[:, :2] - halves, kept[:, :2] + halves, best, axis=1)"}
    out: rows
)yaml",
                     .finds_boxes = true,
                     .objection = [](const Tensor& output, const Image&) {
                       return lacks_objectness(output) ? "" : "its fifth column is an objectness";
                     }});
}

void add_classifiers(const Subject& subject, std::vector<Guess>& guesses) {
  if (!type_of("classify", subject.model, {}, subject.size).known() || !subject.shape().known()) return;
  // A few numbers are as likely to be points or angles, and these are the usual lengths of an embedding.
  const std::int64_t length = subject.shape().elements();
  const Guess plain{.name = "classify",
                    .step = "op: classify, model: net, in: frame",
                    .input = subject.keys(),
                    .objection = [](const Tensor& output, const Image&) { return unlike_probabilities(output); }};
  if (length > 1) guesses.push_back(plain);
  if (length > 1 && subject.outputs.dtype() == DType::u8) guesses.back().step += ", dequantize: true";
  if (length >= 100 && length % 64 != 0 && to_string(subject.outputs.dtype()).starts_with('f'))
    guesses.push_back({.name = "classify with a softmax",
                       .step = plain.step + ", softmax: true",
                       .input = plain.input,
                       .objection = [](const Tensor& output, const Image&) { return unlike_logits(output); }});
}

void add_maps(const Subject& subject, const MapAxes& map, std::vector<Guess>& guesses) {
  const bool floats = to_string(subject.outputs.dtype()).starts_with('f');
  const auto like_the_picture = [map](const Tensor& output, const Image& picture) {
    return unlike_picture(output, map, picture);
  };
  if (map.size.width > subject.size.width) {
    if (map.channels == 1) guesses.push_back(of_recipe("super_resolution", "super_resolution", "luma_upscaler"));
    if (map.channels == 3) guesses.push_back(of_recipe("super_resolution", "super_resolution_rgb", "rgb_upscaler"));
    if (!guesses.empty()) guesses.back().objection = like_the_picture;
    return;
  }
  if (map.channels == 1 && floats && subject.free_size && has_port(subject.model->info.inputs, "x")) {
    guesses.push_back(of_recipe("pp_ocr", "text_lines", "text_detector"));
    guesses.back().objection = [](const Tensor& output, const Image&) { return unlike_mask(output); };
  }
  const std::string keys = subject.keys("rgb", "fit: stretch", "scale: 1/255");
  if (map.channels == 3)
    guesses.push_back({.name = "a picture",
                       .step = "op: to_image, in: raw, color: rgb",
                       .input = keys,
                       .reads_raw = true,
                       .objection = like_the_picture});
  guesses.push_back(of_recipe("segmentation", "segmentation", "segmenter"));
  guesses.back().input = keys;
  guesses.back().objection = [map](const Tensor& output, const Image&) { return unlike_classes(output, map); };
  if (map.channels == 1 && floats)
    guesses.push_back({.name = "a mask",
                       .step = "op: to_mask, in: raw",
                       .input = keys,
                       .reads_raw = true,
                       .remark = "a number for each pixel, such as a mask or a depth"});
}

/// The recipe in which the model may be a later stage. Those cannot be tried without the detector before them.
std::string recipe_around(const ModelData& model) {
  const auto gives = [&](std::int64_t numbers) {
    return std::ranges::any_of(model.info.outputs, [&](const ModelPort& port) {
      return port.type.shape().known() && port.type.shape().elements() == numbers;
    });
  };
  if (reads_text(model)) return "pp_ocr";
  if (has_port(model.info.outputs, "simcc_x")) return "rtmpose";
  // MediaPipe's: 468 points of three numbers, 21 of three, and 39 of five, each with a score of presence.
  if (!gives(1)) return "";
  if (gives(1404)) return "face_mesh";
  if (gives(63)) return "hands";
  return gives(195) ? "pose" : "";
}

std::vector<Guess> guesses_by_shapes(const Subject& subject) {
  std::vector<Guess> guesses;
  if (!subject.outputs.known() || reads_text(*subject.model)) return guesses;
  const Shape shape = subject.shape();
  if (const std::optional<MapAxes> map = map_axes(shape, subject.size)) {
    add_maps(subject, *map, guesses);
    return guesses;
  }
  if (shape == Shape{1, 1, 17, 3}) {
    guesses.push_back(of_recipe("movenet", "movenet", "movenet_model"));
    guesses.back().objection = [](const Tensor& output, const Image&) { return unlike_fractions(output); };
  }
  if (subject.model->info.outputs.size() == 9) {
    guesses.push_back(of_recipe("scrfd", "scrfd", "scrfd_model"));
    guesses.back().finds_boxes = true;
  }
  // MediaPipe's other detectors fit the decoder of its face detectors, but take other pixels and have other points.
  const Shape first = subject.outputs.kind() == Kind::record ? subject.outputs.fields()[0].second.shape() : Shape();
  if (first == Shape{1, 2016, 18}) guesses.push_back(of_recipe("hands", "palm_squares", "palm_detector"));
  if (first == Shape{1, 2254, 12}) guesses.push_back(of_recipe("pose", "body_squares", "pose_detector"));
  add_classifiers(subject, guesses);
  add_lookalikes_of_yolox(subject, guesses);
  add_detectors(subject, guesses);
  return guesses;
}

}

Guesses guesses_for(const Model& model) {
  const std::vector<ModelPort>& ports = model->info.inputs;
  Guess raw{.step = "op: infer, model: net, in: frame"};
  if (type_of("detect", model).known())
    return {.otherwise = {.step = "op: detect, model: net, in: frame, score: 0.25"}};
  if (type_of("infer", model).known() && ports.size() == 1) {
    // Its metadata says how to prepare a picture, and so what it is.
    if (type_of("classify", model).known()) return {.otherwise = {.step = "op: classify, model: net, in: frame"}};
    return {.otherwise = raw};
  }
  raw.remark = "nothing that Skerry knows fits these outputs, so it gives them as they are";
  if (const std::string recipe = recipe_around(*model); !recipe.empty())
    raw.remark = fmt::format("it seems to run on regions that another model finds; see `skerry recipes {}`", recipe);
  const auto picture = std::ranges::find_if(ports, may_be_picture);
  if (picture != ports.end()) {
    const Subject subject(model, picture->type);
    raw.input = subject.keys();
    if (ports.size() == 1) return {guesses_by_shapes(subject), raw};
  }
  raw.inputs.clear();
  for (std::size_t i = 0; i < ports.size(); ++i) raw.inputs += fmt::format("{}input{}", i > 0 ? ", " : "", i);
  raw.step = fmt::format("op: infer, model: net, in: [{}]", raw.inputs);
  return {.otherwise = raw};
}

std::string pipeline_text(const Guess& guess, const std::string& model_path, bool probes) {
  std::string text = "skerry: 1\n";
  if (!guess.recipe.empty()) text += fmt::format("import: [{}]\n", guess.recipe);
  text += fmt::format("inputs: [{}]\nmodels:\n  {}:\n    path: {}\n", guess.inputs, guess.model,
                      nlohmann::json(model_path).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
  if (!guess.input.empty())
    text += "    # The file does not record its preprocessing. Check these keys against its publisher's code.\n";
  if (!guess.input.empty()) text += fmt::format("    input: {{{}}}\n", guess.input);
  if (!guess.functions.empty()) text += "functions:\n" + guess.functions;
  text += "steps:\n";
  std::string outputs = "answer";
  if (guess.reads_raw || (probes && guess.objection))
    text += fmt::format("  raw: {{op: infer, model: {}, in: frame}}\n", guess.model);
  if (probes && guess.objection) outputs += ", raw";
  text += fmt::format("  answer: {{{}}}{}{}\n", guess.step, guess.remark.empty() ? "" : "  # ", guess.remark);
  if (probes && guess.finds_boxes) {
    text += fmt::format("  weak: {{{}, score: 0.001}}\n", guess.step);
    outputs += ", weak";
  }
  return text + fmt::format("outputs: [{}]\n", outputs);
}

}
