#include "backends/onnxruntime/onnx_file.hpp"

#include <functional>
#include <optional>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "core/fail.hpp"

namespace skerry::onnxruntime {
namespace {

/// Fields of onnx.proto, each after the name of its message.
enum Field : protozero::pbf_tag_type {
  model_graph = 7,
  graph_initializer = 5,
  graph_input = 11,
  graph_output = 12,
  graph_value_info = 13,
  tensor_data_location = 14,
  value_name = 1,
  value_type = 2,
  type_tensor = 1,
  tensor_type_shape = 2,
  shape_dim = 1,
  dim_value = 1,
  dim_param = 2,
};

using Message = protozero::data_view;
/// Gives a field's new contents, or nothing to drop it.
using Edit = std::function<std::optional<std::string>(Message)>;

std::string edited(Message message, Field field, const Edit& edit) {
  std::string result;
  for (protozero::pbf_reader reader(message); reader;) {
    const char* start = reader.data().data();
    reader.next();
    if (reader.tag_and_type() != protozero::tag_and_type(field, protozero::pbf_wire_type::length_delimited)) {
      reader.skip();
      result.append(start, reader.data().data());
    } else if (const auto contents = edit(reader.get_view())) {
      protozero::pbf_writer(result).add_message(field, *contents);
    }
  }
  return result;
}

Message field_of(Message message, Field field) {
  protozero::pbf_reader reader(message);
  return reader.next(field, protozero::pbf_wire_type::length_delimited) ? reader.get_view() : Message();
}

/// `edit` gets the tensor's type.
std::string with_tensor_type(Message value, const Edit& edit) {
  return edited(value, value_type, [&](Message type) { return edited(type, type_tensor, edit); });
}

std::optional<std::string> drop(Message /*contents*/) { return std::nullopt; }

std::string with_shape(Message value, const std::string& name, const Shape& shape) {
  std::string dims;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    std::string dim;
    if (shape[axis] == any_size)
      protozero::pbf_writer(dim).add_string(dim_param, fmt::format("{}[{}]", name, axis));
    else
      protozero::pbf_writer(dim).add_int64(dim_value, shape[axis]);
    protozero::pbf_writer(dims).add_message(shape_dim, dim);
  }
  return with_tensor_type(value, [&](Message tensor) {
    std::string result = edited(tensor, tensor_type_shape, drop);
    protozero::pbf_writer(result).add_message(tensor_type_shape, dims);
    return result;
  });
}

std::string with_open_axes(Message value) {
  return with_tensor_type(value, [](Message tensor) {
    return edited(tensor, tensor_type_shape,
                  [](Message shape) { return edited(shape, shape_dim, [](Message) { return std::string(); }); });
  });
}

}  // namespace

std::string with_input_shapes(const std::string& model, const std::map<std::string, Shape>& inputs) {
  const auto reshape = [&](Message value) {
    const auto given = inputs.find(field_of(value, value_name).to_string());
    return given == inputs.end() ? value.to_string() : with_shape(value, given->first, given->second);
  };
  try {
    return edited(model, model_graph, [&](Message graph) {
      return edited(edited(edited(graph, graph_value_info, drop), graph_input, reshape), graph_output, with_open_axes);
    });
  } catch (const protozero::exception&) {
    fail("its file has changed or is damaged; load it again");
  }
}

bool has_external_weights(const std::string& model) {
  for (protozero::pbf_reader graph(field_of(model, model_graph)); graph.next(graph_initializer);) {
    protozero::pbf_reader tensor = graph.get_message();
    if (tensor.next(tensor_data_location) && tensor.get_enum() != 0) return true;
  }
  return false;
}

}  // namespace skerry::onnxruntime
