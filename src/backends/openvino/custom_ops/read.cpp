#include "backends/openvino/custom_ops/read.hpp"

#include <algorithm>
#include <array>
#include <openvino/frontend/extension/conversion.hpp>

#include "backends/openvino/convert.hpp"
#include "backends/openvino/custom_ops/ops.hpp"

namespace skerry::openvino {
namespace {

struct Conversion {
  std::string_view name;
  int version;
  std::size_t inputs;
  ov::OutputVector (*convert)(const tflite::CustomOp&, const ov::OutputVector&);
};

constexpr std::array conversions{
    Conversion{"TFLite_Detection_PostProcess", 1, 3, detection_postprocess},
    Conversion{"Convolution2DTransposeBias", 1, 3, transposed_convolution},
    Conversion{"MaxPoolingWithArgmax2D", 1, 1, max_pool_with_argmax},
    Conversion{"MaxUnpooling2D", 1, 2, max_unpool},
    Conversion{"Landmarks2TransformMatrix", 2, 1, landmarks_to_matrix},
    Conversion{"TransformTensorBilinear", 2, 2, transform_tensor},
    Conversion{"TransformLandmarks", 2, 2, transform_landmarks},
};

const Conversion& conversion_of(const tflite::CustomOp& op) {
  if (op.name == "edgetpu-custom-op")
    fail("its op '{}' runs only on an Edge TPU; use the file that it was compiled from", op.name);
  const auto* found = std::ranges::find(conversions, op.name, &Conversion::name);
  if (found == conversions.end())
    fail("it has the custom op '{}', which Skerry does not know; export it without that op", op.name);
  if (found->version != op.version)
    fail("it has version {} of the custom op '{}', and Skerry knows only version {}; use another export of the model",
         op.version, op.name, found->version);
  return *found;
}

ov::OutputVector convert(const tflite::CustomOp& op, const ov::frontend::NodeContext& node) {
  const Conversion& conversion = conversion_of(op);
  if (node.get_input_size() != conversion.inputs)
    fail("it takes {} inputs, but is given {}", conversion.inputs, node.get_input_size());
  ov::OutputVector inputs;
  for (int i = 0; std::cmp_less(i, conversion.inputs); ++i) {
    // TensorFlow has a MaxUnpooling2D too, whose integer indices mean something else.
    if (node.get_input(i).get_element_type() == ov::element::i32) fail("its input {} holds integers", i + 1);
    // This is also how the reader is told to dequantise.
    inputs.push_back(to_f32(node.get_input(i)));
  }
  return conversion.convert(op, inputs);
}

}  // namespace

std::shared_ptr<ov::Model> read_with_custom_ops(ov::frontend::FrontEnd& reader, const std::string& file,
                                                const std::map<std::size_t, tflite::CustomOp>& ops) {
  // The reader names each operator after its place. It would not pass our errors on as they are.
  std::map<std::string, tflite::CustomOp> by_place;
  std::string cause;
  const ov::frontend::CreatorFunction creator = [&](const ov::frontend::NodeContext& node) {
    try {
      const auto found = by_place.find(node.get_name());
      if (found == by_place.end() || found->second.name != node.get_op_type()) fail("it is inside a loop");
      return guarded([&] { return convert(found->second, node); });
    } catch (const Error& error) {
      if (cause.empty()) cause = fmt::format("its custom op '{}' cannot be read: {}", node.get_op_type(), error.what());
      throw;
    }
  };
  for (const auto& [place, op] : ops) {
    by_place.emplace(std::to_string(place), op);
    reader.add_extension(
        std::make_shared<ov::frontend::ConversionExtension>(std::string(conversion_of(op).name), creator));
  }
  try {
    return reader.convert(reader.load(file));
  } catch (const std::exception& error) {
    fail("{}; export it without such ops", cause.empty() ? cause_in(error.what()) : cause);
  }
}

}  // namespace skerry::openvino
