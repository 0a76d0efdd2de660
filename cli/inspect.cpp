// Prints a pipeline file for a model, with all that is known of the model in its comments.
#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "console.hpp"
#include "skerry/model.hpp"

namespace skerry::cli {
namespace {

/// As text in YAML.
std::string in_quotes(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

/// Text from a model's file, cut short, and with nothing that would end a comment or drive a terminal.
std::string printable(const std::string& text, std::size_t longest = 100) {
  std::string shown = text.size() > longest ? text.substr(0, longest) + "..." : text;
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' '; }, ' ');
  std::ranges::replace_if(shown, [](unsigned char c) { return c > '~'; }, '?');
  return shown;
}

std::string ports_of(const char* title, const std::vector<ModelPort>& ports) {
  std::string text = fmt::format("# {}:{}\n", title, ports.empty() ? " none" : "");
  for (const ModelPort& port : ports) {
    text +=
        fmt::format("#   {}: {} {}", printable(port.name), to_string(port.type.dtype()), to_string(port.type.shape()));
    for (const std::string& alias : port.aliases) text += fmt::format(", also named {}", printable(alias));
    text += "\n";
  }
  return text;
}

/// The ops' own rules say what fits a model.
bool accepts(const char* op, const Model& model, Params params = {}) {
  try {
    step(op, {input("frame", Type::image({}, {640, 640}))}, params.set("model", model));
    return true;
  } catch (const Error&) {
    return false;
  }
}

std::vector<std::string> decoders_for(const Model& model) {
  constexpr std::string_view prefix = "decode_";
  std::vector<std::string> names;
  // A plain vector would pass for one candidate.
  const auto is_vector = [](const ModelPort& port) {
    return std::ranges::count_if(port.type.shape(), [](std::int64_t length) { return length != 1; }) < 2;
  };
  if (std::ranges::all_of(model->info.outputs, is_vector)) return names;
  for (const Op* op : all_ops())
    if (op->name.starts_with(prefix) && accepts("detect", model, {{"decoder", op->name.substr(prefix.size())}}))
      names.push_back(op->name.substr(prefix.size()));
  return names;
}

/// Where the model does not say, a few numbers are as likely to be points or angles.
bool gives_classes(const Model& model, bool describes_itself) {
  const std::int64_t fewest = describes_itself ? 2 : 100;
  return accepts("classify", model) && model->info.outputs[0].type.shape().elements() >= fewest;
}

std::string step_for(const Model& model, bool describes_itself) {
  if (describes_itself && accepts("detect", model)) return "{op: detect, model: net, in: frame, score: 0.25}";
  if (gives_classes(model, describes_itself))
    return describes_itself ? "{op: classify, model: net, in: frame}"
                            : "{op: classify, model: net, in: frame}  # a guess; `infer` gives the numbers as they are";
  const std::vector<std::string> decoders = decoders_for(model);
  if (decoders.empty()) return "{op: infer, model: net, in: frame}";
  std::string text =
      fmt::format("{{op: detect, model: net, in: frame, decoder: {}}}  # a guess from the shapes", decoders[0]);
  for (const std::string& other : std::span(decoders).subspan(1)) text += fmt::format("; {} fits too", other);
  return text;
}

bool may_be_picture(const ModelPort& port) {
  const Shape& shape = port.type.shape();
  const auto colours = [](std::int64_t length) { return length == 1 || length == 3 || length == any_size; };
  return shape.size() >= 3 && shape.size() <= 4 &&
         (colours(shape[shape.size() - 3]) || colours(shape[shape.size() - 1]));
}

/// `prepared` gets the keys too, so that steps can be tried on it.
std::string guessed_input(const Shape& shape, ModelData& prepared) {
  const std::int64_t first = shape[shape.size() - 3];
  const char* color = first != 3 && first != any_size && shape[shape.size() - 1] != 3 ? "gray" : "rgb";
  prepared.options.input.set("color", color);
  // Few networks take every size, and most take a multiple of 32.
  const char* size = shape[shape.size() - 2] == any_size ? "size: [640, 640], " : "";
  return fmt::format(
      "    # The file does not record its preprocessing. Take these keys from its publisher's code.\n"
      "    input: {{color: {}, {}fit: stretch, scale: 1, mean: 0, std: 1}}\n",
      color, size);
}

std::string pipeline_for(const Model& model) {
  const std::vector<ModelPort>& ports = model->info.inputs;
  const auto picture = std::ranges::find_if(ports, may_be_picture);
  const bool describes_itself = accepts("infer", model);
  std::string keys = fmt::format("    path: {}\n", in_quotes(model->path));
  const auto prepared = std::make_shared<ModelData>(*model);
  if (picture != ports.end() && !describes_itself) keys += guessed_input(picture->type.shape(), *prepared);
  std::string names = "frame";
  std::string answer;
  if (ports.size() == 1 && picture != ports.end()) {
    answer = step_for(prepared, describes_itself);
  } else {
    names.clear();
    for (std::size_t i = 0; i < ports.size(); ++i) names += fmt::format("{}input{}", i > 0 ? ", " : "", i);
    answer = fmt::format("{{op: infer, model: net, in: [{}]}}", names);
  }
  return fmt::format("skerry: 1\ninputs: [{}]\nmodels:\n  net:\n{}steps:\n  answer: {}\noutputs: [answer]\n", names,
                     keys, answer);
}

}

int inspect(const std::string& path) {
  const Model model = load_model(path);
  std::string text = ports_of("inputs", model->info.inputs) + ports_of("outputs", model->info.outputs);
  text += model->info.metadata.empty() ? "# metadata: none\n" : "# metadata:\n";
  for (const auto& [key, value] : model->info.metadata)
    text += fmt::format("#   {}: {}\n", printable(key), printable(value));
  text += "# engines:\n";
  for (const std::string engine : {"openvino", "onnxruntime"}) {
    try {
      if (engine != model->engine) load_model(path, {.engine = engine});
      text += fmt::format("#   {}: accepts it\n", engine);
    } catch (const Error& error) {
      const std::string reason = error.what();
      const std::string start = fmt::format("cannot load model '{}': ", path);
      text += fmt::format("#   {}: refuses it: {}\n", engine,
                          printable(reason.substr(reason.starts_with(start) ? start.size() : 0), 300));
    }
  }
  print(text + pipeline_for(model));
  return 0;
}

}
