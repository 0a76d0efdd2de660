#include "tflite/read.hpp"

#include <flatbuffers/flatbuffers.h>
#include <flatbuffers/flexbuffers.h>
#include <zip.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <memory>
#include <optional>

#include "core/fail.hpp"

namespace skerry::tflite {
namespace {

// The numbers of fields in TFLite's schema.
constexpr int model_codes = 1, model_graphs = 2, model_buffers = 4;
constexpr int buffer_data = 0, buffer_offset = 1, buffer_size = 2;
constexpr int code_short_number = 0, code_custom_name = 1, code_version = 2, code_number = 3;
constexpr int graph_tensors = 0, graph_inputs = 1, graph_outputs = 2, graph_operators = 3;
constexpr int operator_code = 0, operator_outputs = 2, operator_custom_options = 5;
constexpr int tensor_shape = 0, tensor_name = 3, tensor_quantization = 4;
constexpr int quantization_scale = 2, quantization_zero_point = 3;

constexpr std::size_t weights_alignment = 16;
constexpr std::size_t max_flatbuffer_bytes = FLATBUFFERS_MAX_BUFFER_SIZE - 1;
constexpr std::uint64_t max_appended_bytes = std::uint64_t{16} << 20;

const std::uint8_t* start_of(std::string_view bytes) { return reinterpret_cast<const std::uint8_t*>(bytes.data()); }

flatbuffers::voffset_t slot(int field) { return flatbuffers::FieldIndexToOffset(field); }

void expect(bool sound) {
  if (!sound) fail("it is damaged, or is not a model; fetch or export it again");
}

struct Reader {
  explicit Reader(std::string_view model)
      : verifier(start_of(model), std::min(model.size(), max_flatbuffer_bytes)), bytes_to_copy(16 * model.size()) {}

  flatbuffers::Verifier verifier;
  /// Many tables can point to one vector, so a damaged file could otherwise fill the memory with its copies.
  std::size_t bytes_to_copy;
};

/// A table whose fields are checked as they are read, so that the weights are never touched.
class Table {
 public:
  Table(Reader& reader, const flatbuffers::Table* table) : reader_(&reader), table_(table) {
    expect(table->VerifyTableStart(reader.verifier) && reader.verifier.EndTable());
  }

  static Table root(Reader& reader, std::string_view model) {
    expect(reader.verifier.VerifyOffset(0) != 0);
    return {reader, flatbuffers::GetRoot<flatbuffers::Table>(model.data())};
  }

  template <class T>
  T integer(int field, T fallback) const {
    expect(table_->VerifyField<T>(reader_->verifier, slot(field), sizeof(T)));
    return table_->GetField(slot(field), fallback);
  }

  template <class T>
  std::vector<T> numbers(int field) const {
    const flatbuffers::Vector<T>* found = vector<T>(field);
    std::vector<T> copy(found ? found->size() : 0);
    expect(copy.size() * sizeof(T) <= reader_->bytes_to_copy);
    reader_->bytes_to_copy -= copy.size() * sizeof(T);
    // Old converters do not align 64-bit numbers.
    if (!copy.empty()) std::memcpy(copy.data(), found->Data(), copy.size() * sizeof(T));
    return copy;
  }

  std::string text(int field) const {
    const std::vector<char> letters = numbers<char>(field);
    return {letters.begin(), letters.end()};
  }

  std::optional<Table> table(int field) const {
    const auto* found = pointer<flatbuffers::Table>(field);
    return found ? std::optional(Table(*reader_, found)) : std::nullopt;
  }

  std::size_t count(int field) const {
    const auto* found = vector<Link>(field);
    return found ? found->size() : 0;
  }

  Table entry(int field, std::size_t index) const {
    expect(index < count(field));
    return {*reader_, vector<Link>(field)->Get(index)};
  }

  /// Where the link to that entry is stored.
  const std::uint8_t* link_to(int field, std::size_t index) const {
    return vector<Link>(field)->Data() + (index * sizeof(flatbuffers::uoffset_t));
  }

 private:
  using Link = flatbuffers::Offset<flatbuffers::Table>;

  template <class T>
  const T* pointer(int field) const {
    expect(table_->VerifyOffset(reader_->verifier, slot(field)));
    return table_->GetPointer<const T*>(slot(field));
  }

  template <class T>
  const flatbuffers::Vector<T>* vector(int field) const {
    const auto* found = pointer<flatbuffers::Vector<T>>(field);
    expect(reader_->verifier.VerifyVector(found));
    return found;
  }

  Reader* reader_;
  const flatbuffers::Table* table_;
};

std::vector<QuantizedPort> quantized_ports(const Table& graph, int field) {
  std::vector<QuantizedPort> ports;
  for (const std::int32_t index : graph.numbers<std::int32_t>(field)) {
    const Table tensor = graph.entry(graph_tensors, index);
    const std::optional<Table> quantization = tensor.table(tensor_quantization);
    if (!quantization) continue;
    const std::vector<float> scales = quantization->numbers<float>(quantization_scale);
    const std::vector<std::int64_t> zeros = quantization->numbers<std::int64_t>(quantization_zero_point);
    if (scales.size() == 1 && std::isnormal(scales[0]))
      ports.push_back({tensor.text(tensor_name), scales[0], zeros.empty() ? 0 : zeros[0]});
  }
  return ports;
}

/// Ends the table that `builder` has begun, appends it to the model, and points the link at `link` to it. Links in a
/// FlatBuffer point forward, so nothing has to move.
void replace_table(std::string& model, std::size_t link, flatbuffers::FlatBufferBuilder& builder,
                   flatbuffers::uoffset_t begun) {
  builder.Finish(flatbuffers::Offset<flatbuffers::Table>(builder.EndTable(begun)));
  const std::size_t start = (model.size() + weights_alignment - 1) / weights_alignment * weights_alignment;
  model.resize(start);
  model.append(reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize());
  const std::size_t table = start + flatbuffers::ReadScalar<flatbuffers::uoffset_t>(builder.GetBufferPointer());
  flatbuffers::WriteScalar(model.data() + link, static_cast<flatbuffers::uoffset_t>(table - link));
}

void move_weights_inside(const Table& root, std::string_view model, std::string& changed) {
  for (std::size_t index = 0; index < root.count(model_buffers); ++index) {
    const Table buffer = root.entry(model_buffers, index);
    const auto offset = buffer.integer<std::uint64_t>(buffer_offset, 0);
    const auto size = buffer.integer<std::uint64_t>(buffer_size, 0);
    // 1 is a placeholder.
    if (offset <= 1) continue;
    expect(offset <= model.size() && size <= model.size() - offset);
    if (changed.size() + size > max_flatbuffer_bytes - (std::size_t{1} << 20))
      fail("it is too large, at over 1 GB; export it to ONNX or OpenVINO IR");
    flatbuffers::FlatBufferBuilder builder;
    builder.ForceVectorAlignment(size, 1, weights_alignment);
    const auto data = builder.CreateVector(start_of(model) + offset, size);
    const flatbuffers::uoffset_t begun = builder.StartTable();
    builder.AddOffset(slot(buffer_data), data);
    replace_table(changed, root.link_to(model_buffers, index) - start_of(model), builder, begun);
  }
}

void fill_in_short_codes(const Table& root, std::string_view model, std::string& changed) {
  for (std::size_t index = 0; index < root.count(model_codes); ++index) {
    const Table code = root.entry(model_codes, index);
    const std::int32_t number = code.integer(code_number, 0);
    const auto short_number = static_cast<std::int8_t>(std::clamp(number, 0, INT8_MAX));
    if (code.integer<std::int8_t>(code_short_number, 0) >= short_number) continue;
    flatbuffers::FlatBufferBuilder builder;
    const auto name = builder.CreateString(code.text(code_custom_name));
    const flatbuffers::uoffset_t begun = builder.StartTable();
    builder.AddElement(slot(code_short_number), short_number);
    builder.AddOffset(slot(code_custom_name), name);
    builder.AddElement(slot(code_version), code.integer(code_version, 1));
    builder.AddElement(slot(code_number), number);
    replace_table(changed, root.link_to(model_codes, index) - start_of(model), builder, begun);
  }
}

template <class Vector>
std::vector<double> numbers_in(const Vector& vector) {
  std::vector<double> numbers(vector.size());
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = vector[i].AsDouble();
  return numbers;
}

/// From where the archive's offsets count: the file's start if it was appended to in place, and the model's end if the
/// two were only joined. libzip takes no bytes before that.
std::string_view from_archive_start(std::string_view model) {
  // The last record has the size and the offset of the directory, which it follows.
  constexpr std::size_t record_bytes = 22, size_field = 12, longest_comment = 0xffff;
  const std::size_t tail = model.size() - std::min(model.size(), record_bytes + longest_comment);
  const std::size_t found = model.substr(tail).rfind("PK\5\6");
  if (found == std::string_view::npos || tail + found + record_bytes > model.size()) return model;
  std::array<std::uint32_t, 2> directory{};
  std::memcpy(directory.data(), model.data() + tail + found + size_field, sizeof(directory));
  const std::size_t before = std::size_t{directory[0]} + directory[1];
  return before > tail + found ? model : model.substr(tail + found - before);
}

}  // namespace

Description describe(std::string_view model) {
  Reader reader(model);
  const Table root = Table::root(reader, model);
  const Table graph = root.entry(model_graphs, 0);

  Description description{.inputs = quantized_ports(graph, graph_inputs),
                          .outputs = quantized_ports(graph, graph_outputs)};
  for (std::size_t place = 0; place < graph.count(graph_operators); ++place) {
    const Table op = graph.entry(graph_operators, place);
    const Table code = root.entry(model_codes, op.integer(operator_code, 0));
    const std::string name = code.text(code_custom_name);
    if (name.empty()) continue;
    const std::vector<std::int32_t> outputs = op.numbers<std::int32_t>(operator_outputs);
    expect(!outputs.empty());
    const std::vector<std::int32_t> shape = graph.entry(graph_tensors, outputs[0]).numbers<std::int32_t>(tensor_shape);
    description.custom_ops[place] = {
        name, code.integer(code_version, 1), op.text(operator_custom_options), {shape.begin(), shape.end()}};
  }
  return description;
}

std::string in_older_form(std::string_view model) {
  Reader reader(model);
  const Table root = Table::root(reader, model);
  std::string changed(model);
  move_weights_inside(root, model, changed);
  fill_in_short_codes(root, model, changed);
  return changed;
}

std::map<std::string, std::vector<double>> named_options(const CustomOp& op) {
  if (!flexbuffers::VerifyBuffer(start_of(op.options), op.options.size())) fail("its options are damaged");
  const flexbuffers::Map map = flexbuffers::GetRoot(start_of(op.options), op.options.size()).AsMap();
  std::map<std::string, std::vector<double>> options;
  for (std::size_t i = 0; i < std::min(map.size(), map.Keys().size()); ++i) {
    const flexbuffers::Reference value = map.Values()[i];
    std::vector<double>& numbers = options[map.Keys()[i].AsKey()];
    if (value.IsNumeric() || value.IsBool()) numbers = {value.AsDouble()};
    if (value.IsUntypedVector()) numbers = numbers_in(value.AsVector());
    if (value.IsTypedVector()) numbers = numbers_in(value.AsTypedVector());
    if (value.IsFixedTypedVector()) numbers = numbers_in(value.AsFixedTypedVector());
  }
  return options;
}

std::string appended_metadata(std::string_view model) {
  const std::string_view bytes = from_archive_start(model);
  zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr);
  const std::unique_ptr<zip_t, void (*)(zip_t*)> archive(zip_open_from_source(source, ZIP_RDONLY, nullptr),
                                                         zip_discard);
  if (!archive) {
    zip_source_free(source);
    return {};
  }
  const zip_int64_t index = std::max<zip_int64_t>(zip_name_locate(archive.get(), "metadata.json", 0), 0);
  zip_stat_t stat;
  if (zip_stat_index(archive.get(), index, 0, &stat) != 0 || stat.size > max_appended_bytes) return {};

  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(zip_fopen_index(archive.get(), index, 0), zip_fclose);
  std::string contents(stat.size, '\0');
  // Reading past the end has the checksum compared.
  char beyond = 0;
  const bool whole = file && zip_fread(file.get(), contents.data(), contents.size()) == std::ssize(contents) &&
                     zip_fread(file.get(), &beyond, 1) == 0;
  return whole ? contents : std::string();
}

}  // namespace skerry::tflite
