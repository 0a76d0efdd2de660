#include "tflite/read.hpp"

#include <flatbuffers/flatbuffers.h>
#include <flatbuffers/flexbuffers.h>
#include <zip.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>
#include <optional>

#include "core/fail.hpp"

namespace skerry::tflite {
namespace {

// The numbers of fields in TFLite's schema.
constexpr int model_codes = 1, model_graphs = 2;
constexpr int code_custom_name = 1, code_version = 2;
constexpr int graph_tensors = 0, graph_inputs = 1, graph_outputs = 2, graph_operators = 3;
constexpr int operator_code = 0, operator_outputs = 2, operator_custom_options = 5;
constexpr int tensor_shape = 0, tensor_name = 3, tensor_quantization = 4;
constexpr int quantization_scale = 2, quantization_zero_point = 3;

constexpr std::uint64_t max_appended_bytes = std::uint64_t{16} << 20;

const std::uint8_t* start_of(std::string_view bytes) { return reinterpret_cast<const std::uint8_t*>(bytes.data()); }

void expect(bool sound) {
  if (!sound) fail("it is damaged, or is not a model; fetch or export it again");
}

/// A table whose fields are checked as they are read, so that the weights are never touched.
class Table {
 public:
  Table(flatbuffers::Verifier& verifier, const flatbuffers::Table* table) : verifier_(&verifier), table_(table) {
    expect(table->VerifyTableStart(verifier) && verifier.EndTable());
  }

  std::int32_t integer(int field, std::int32_t fallback) const {
    expect(table_->VerifyField<std::int32_t>(*verifier_, slot(field), sizeof(std::int32_t)));
    return table_->GetField(slot(field), fallback);
  }

  template <class T>
  std::vector<T> numbers(int field) const {
    const flatbuffers::Vector<T>* found = vector<T>(field);
    std::vector<T> copy(found ? found->size() : 0);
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
    return found ? std::optional(Table(*verifier_, found)) : std::nullopt;
  }

  std::size_t count(int field) const {
    const auto* found = vector<Link>(field);
    return found ? found->size() : 0;
  }

  Table entry(int field, std::size_t index) const {
    expect(index < count(field));
    return {*verifier_, vector<Link>(field)->Get(index)};
  }

 private:
  using Link = flatbuffers::Offset<flatbuffers::Table>;

  static flatbuffers::voffset_t slot(int field) { return flatbuffers::FieldIndexToOffset(field); }

  template <class T>
  const T* pointer(int field) const {
    expect(table_->VerifyOffset(*verifier_, slot(field)));
    return table_->GetPointer<const T*>(slot(field));
  }

  template <class T>
  const flatbuffers::Vector<T>* vector(int field) const {
    const auto* found = pointer<flatbuffers::Vector<T>>(field);
    expect(verifier_->VerifyVector(found));
    return found;
  }

  flatbuffers::Verifier* verifier_;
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

template <class Vector>
std::vector<double> numbers_in(const Vector& vector) {
  std::vector<double> numbers(vector.size());
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = vector[i].AsDouble();
  return numbers;
}

}  // namespace

Description describe(std::string_view model) {
  // In a file of over 2 GB, only weights lie beyond that.
  flatbuffers::Verifier verifier(start_of(model), std::min<std::size_t>(model.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1));
  expect(verifier.VerifyOffset(0) != 0);
  const Table root(verifier, flatbuffers::GetRoot<flatbuffers::Table>(model.data()));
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
  zip_source_t* source = zip_source_buffer_create(model.data(), model.size(), 0, nullptr);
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
