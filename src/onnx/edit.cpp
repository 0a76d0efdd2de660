#include "onnx/edit.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <functional>
#include <optional>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "core/fail.hpp"

namespace skerry::onnx {
namespace {

/// Fields of onnx.proto, each after the name of its message.
enum Field : protozero::pbf_tag_type {
  model_graph = 7,
  model_function = 25,
  function_node = 7,
  node_attribute = 5,
  attribute_tensor = 5,
  attribute_graph = 6,
  graph_node = 1,
  graph_initializer = 5,
  graph_input = 11,
  graph_output = 12,
  graph_value_info = 13,
  tensor_raw_data = 9,
  tensor_external_data = 13,
  tensor_data_location = 14,
  entry_key = 1,
  entry_value = 2,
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

bool is_at(const protozero::pbf_reader& reader, Field field) {
  return reader.tag_and_type() == protozero::tag_and_type(field, protozero::pbf_wire_type::length_delimited);
}

std::string edited(Message message, Field field, const Edit& edit) {
  std::string result;
  for (protozero::pbf_reader reader(message); reader;) {
    const char* start = reader.data().data();
    reader.next();
    if (!is_at(reader, field)) {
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

/// The kinds of message on the way from a model to its tensors.
enum class MessageKind : std::uint8_t { model, function, graph, node, attribute, tensor };

/// Gets a tensor, and adds its fields to the result.
using CopyTensor = std::function<void(Message, protozero::pbf_writer&)>;

/// Copies a message to the end of `result`, which `writer` writes, all but its tensors. Those of constants and of the
/// bodies of loops count too.
void copy_around_tensors(Message message, MessageKind kind, const CopyTensor& copy_tensor, std::string& result,
                         protozero::pbf_writer& writer, int depth = 0) {
  struct Nesting {
    MessageKind from;
    Field field;
    MessageKind to;
  };
  constexpr std::array<Nesting, 8> nestings{{{MessageKind::model, model_graph, MessageKind::graph},
                                             {MessageKind::model, model_function, MessageKind::function},
                                             {MessageKind::function, function_node, MessageKind::node},
                                             {MessageKind::graph, graph_node, MessageKind::node},
                                             {MessageKind::graph, graph_initializer, MessageKind::tensor},
                                             {MessageKind::node, node_attribute, MessageKind::attribute},
                                             {MessageKind::attribute, attribute_tensor, MessageKind::tensor},
                                             {MessageKind::attribute, attribute_graph, MessageKind::graph}}};
  // Protocol buffers nest no deeper.
  if (depth > 100) throw protozero::exception();
  if (kind == MessageKind::tensor) return copy_tensor(message, writer);
  for (protozero::pbf_reader reader(message); reader;) {
    const char* start = reader.data().data();
    reader.next();
    const auto* nesting =
        std::ranges::find_if(nestings, [&](const Nesting& it) { return it.from == kind && is_at(reader, it.field); });
    if (nesting == nestings.end()) {
      reader.skip();
      result.append(start, reader.data().data());
    } else {
      protozero::pbf_writer inner(writer, nesting->field);
      copy_around_tensors(reader.get_view(), nesting->to, copy_tensor, result, inner, depth + 1);
    }
  }
}

/// "location", and perhaps "offset" and "length". Nothing for a tensor that holds its own elements.
std::map<std::string, std::string> external_data(Message tensor) {
  std::map<std::string, std::string> entries;
  protozero::pbf_reader reader(tensor);
  if (!reader.next(tensor_data_location, protozero::pbf_wire_type::varint) || reader.get_enum() == 0) return entries;
  for (reader = protozero::pbf_reader(tensor);
       reader.next(tensor_external_data, protozero::pbf_wire_type::length_delimited);) {
    const Message entry = reader.get_view();
    entries[field_of(entry, entry_key).to_string()] = field_of(entry, entry_value).to_string();
  }
  return entries;
}

std::size_t number_or(const std::string& text, std::size_t number) {
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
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

std::set<std::string> weight_files(const std::string& model) {
  std::set<std::string> names;
  if (model.find("\x08location") == std::string::npos) return names;
  try {
    const auto note = [&](Message tensor, protozero::pbf_writer& /*writer*/) {
      if (auto place = external_data(tensor); !place.empty()) names.insert(place["location"]);
    };
    std::string rest;
    protozero::pbf_writer writer(rest);
    copy_around_tensors(model, MessageKind::model, note, rest, writer);
  } catch (const protozero::exception&) {
    return {};
  }
  return names;
}

std::string with_weights_inside(const std::string& model, const std::map<std::string, std::string>& files) {
  std::size_t bytes = 2 * model.size();
  for (const auto& [name, contents] : files) bytes += contents.size();
  std::string result;
  result.reserve(bytes);
  const auto join = [&](Message tensor, protozero::pbf_writer& writer) {
    std::map<std::string, std::string> place = external_data(tensor);
    result += edited(tensor, tensor_external_data, drop);
    if (place.empty()) return;
    const std::string_view file = files.at(place["location"]);
    const std::size_t offset = number_or(place["offset"], 0);
    const std::size_t length = number_or(place["length"], file.size() - offset);
    if (offset > file.size() || length > file.size() - offset)
      fail("its weights in '{}' are cut short; fetch or export it again", place["location"]);
    // Of a field that stands twice, the last counts.
    writer.add_enum(tensor_data_location, 0);
    writer.add_bytes(tensor_raw_data, file.data() + offset, length);
  };
  protozero::pbf_writer writer(result);
  copy_around_tensors(model, MessageKind::model, join, result, writer);
  return result;
}

}  // namespace skerry::onnx
