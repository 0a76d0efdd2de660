#include "backends/openvino/read.hpp"

#include <algorithm>
#include <cstring>
#include <openvino/frontend/manager.hpp>
#include <openvino/op/constant.hpp>
#include <openvino/op/gather_elements.hpp>
#include <openvino/op/slice.hpp>
#include <openvino/op/util/broadcast_base.hpp>
#include <optional>
#include <sstream>

#include "backends/openvino/convert.hpp"
#include "backends/openvino/custom_ops/read.hpp"
#include "core/temporary_folder.hpp"

namespace skerry::openvino {
namespace {

ov::frontend::FrontEnd::Ptr reader_of(const std::string& framework) {
  static auto* const readers = new ov::frontend::FrontEndManager;
  return readers->load_by_framework(framework);
}

/// The core tries a file that is not what it seems on every reader, and TensorFlow's writes to standard error.
void expect_readable(const std::string& framework, const ov::Any& model) {
  if (!reader_of(framework)->supported(model)) fail("it is damaged, or is not a model");
}

/// From `file`, unless that is empty.
std::shared_ptr<ov::Model> parse(const ov::Core& core, const ModelSource& source, const std::string& file) {
  const char* framework = source.format == ModelFormat::ir     ? "ir"
                          : source.format == ModelFormat::onnx ? "onnx"
                                                               : "tflite";
  if (!file.empty()) {
    expect_readable(framework, file);
    return core.read_model(file);
  }
  {
    std::istringstream stream(source.bytes);
    expect_readable(framework, static_cast<std::istream*>(&stream));
  }
  return core.read_model(source.bytes, tensor_of_bytes(source.weights));
}

std::shared_ptr<ov::Model> read_source(const ov::Core& core, const ModelSource& source) {
  // The reader of TFLite takes only a file, and only by that extension.
  std::optional<TemporaryFolder> folder;
  std::string file = source.file;
  if (source.format == ModelFormat::tflite)
    file = folder.emplace().write("model.tflite", tflite::in_older_form(source.bytes));
  try {
    return guarded([&] { return parse(core, source, file); });
  } catch (const Error& error) {
    // The core goes first, since a user's own may have extensions.
    if (source.format == ModelFormat::tflite)
      if (const auto ops = tflite::describe(source.bytes).custom_ops; !ops.empty())
        return read_with_custom_ops(*reader_of("tflite"), file, ops);
    const auto mentions = [&](const char* text) { return std::strstr(error.what(), text) != nullptr; };
    if (mentions("No translator")) fail("{}; export it without that op", error.what());
    if (mentions("onversion")) fail("{}; export it without such ops, or try another engine", error.what());
    if (source.format != ModelFormat::ir || !mentions("bin file")) fail("{}; fetch or export it again", error.what());
    fail("its weights are missing or cut short; put the whole .bin file of the same name beside it, or in `weights`");
  }
}

/// OpenVINO 2026.5 drops a slice from 0 that feeds a GatherElements, and then refuses the shapes. Ultralytics'
/// end-to-end exports have one. A start far before the beginning means the same, and is left alone.
void keep_slices_before_gathers(const ov::Model& model) {
  using ov::op::v0::Constant;
  for (const auto& node : model.get_ops()) {
    if (!ov::is_type<ov::op::v6::GatherElements>(node)) continue;
    ov::Node* slice = node->get_input_node_ptr(0);
    if (!ov::is_type<ov::op::v8::Slice>(slice)) continue;
    const auto* starts = ov::as_type<Constant>(slice->get_input_node_ptr(1));
    // Steps that the file leaves out are a broadcast 1.
    ov::Node* given = slice->get_input_node_ptr(3);
    const auto* steps =
        ov::as_type<Constant>(ov::is_type<ov::op::util::BroadcastBase>(given) ? given->get_input_node_ptr(0) : given);
    if (starts == nullptr || steps == nullptr) continue;
    if (std::ranges::any_of(steps->cast_vector<std::int64_t>(), [](std::int64_t step) { return step != 1; })) continue;
    std::vector<std::int64_t> places = starts->cast_vector<std::int64_t>();
    std::ranges::replace(places, 0, -std::numeric_limits<std::int32_t>::max());
    slice->input(1).replace_source_output(Constant::create(starts->get_element_type(), starts->get_shape(), places));
  }
}

}  // namespace

std::shared_ptr<const ov::Model> read_model(const ov::Core& core, const ModelSource& source) {
  const std::shared_ptr<ov::Model> model = read_source(core, source);
  if (!model->get_variables().empty())
    fail("it keeps state between runs, which requests cannot share; export it with the state as inputs and outputs");
  // The reader of TFLite loses an output that has the name of an input.
  if (model->outputs().empty()) fail("it has no outputs; export it with a name of its own for each input and output");
  keep_slices_before_gathers(*model);
  return model;
}

}  // namespace skerry::openvino
