#include <cstring>
#include <sstream>

#include "../worker.hpp"
#include "graphs.hpp"
#include "skerry/pipeline.hpp"

namespace bench {
namespace {

namespace sk = skerry;

sk::Data as_data(const Picture& picture) {
  if (picture.color == "boxes") {
    std::vector<sk::Region> regions;
    for (const sk::Box& box : std::span(reinterpret_cast<const sk::Box*>(picture.data.get()), picture.height))
      regions.push_back(sk::Region::of(box));
    return regions;
  }
  const auto format = sk::PixelFormat::of(sk::parse_color(picture.color), sk::parse_dtype(picture.dtype));
  const sk::Size size{picture.width, picture.height};
  std::vector<sk::Plane> planes;
  std::byte* next = picture.data.get();
  for (int plane = 0; plane < format.planes(); ++plane) {
    const auto [columns, rows] = format.plane_size(plane, size);
    const auto stride = static_cast<std::ptrdiff_t>(columns * format.plane_channels(plane) * size_of(format.dtype));
    planes.push_back({std::exchange(next, next + (stride * rows)), stride});
  }
  return sk::Image::view(format, size, planes);
}

std::vector<sk::Tensor> tensors_in(const sk::Data& data) {
  if (data.kind() == sk::Kind::tensor) return {data.tensor()};
  std::vector<sk::Tensor> tensors;
  if (data.kind() == sk::Kind::image)
    for (int plane = 0; plane < data.image().format().planes(); ++plane) tensors.push_back(data.image().tensor(plane));
  if (data.is_list())
    for (const sk::Data& entry : data.list()) tensors.push_back(entry.tensor());
  return tensors;
}

/// Its pages are touched, so that they do not count as the call's own memory. A list is left for the call to make.
sk::Data buffer_for(const sk::Type& type) {
  if (type.is_list()) return {};
  const sk::Data data = type.kind() == sk::Kind::image ? sk::Data(sk::Image(type.format(), type.size()))
                                                       : sk::Data(sk::Tensor(type.dtype(), type.shape()));
  for (const sk::Tensor& tensor : tensors_in(data)) std::memset(tensor.data(), 0, tensor.bytes());
  return data;
}

/// Besides the tables' names, "long LENGTH PERIOD".
sk::Value result_of(const std::string& name, const In& in) {
  for (const Graphs* graphs : {&chains(), &lone_ops()})
    if (const auto found = graphs->find(name); found != graphs->end()) return found->second(in);
  std::istringstream words(name);
  std::string first;
  int length = 0;
  int period = 0;
  if (words >> first >> length >> period && first == "long" && period > 0) return long_chain(in.a, length, period);
  throw std::runtime_error("Skerry's worker has no graph called " + name);
}

sk::Pipeline compiled(const Job& job, const std::vector<sk::Type>& types) {
  sk::Graph graph;
  for (const sk::Type& type : types) {
    const sk::Type any_size = type.kind() == sk::Kind::image ? sk::Type::image(type.format()) : type;
    graph.inputs.push_back(sk::input("input" + std::to_string(graph.inputs.size()), any_size));
  }
  const auto input = [&](std::size_t index) { return graph.inputs[std::min(index, types.size() - 1)]; };
  const sk::Value result =
      job.chain.empty() ? result_of(job.name, {input(0), input(1), input(2)}) : interpret(job.chain, graph.inputs);
  if (result.type().kind() == sk::Kind::record)
    for (const auto& [field, type] : result.type().fields()) graph.outputs.push_back(result[field]);
  else
    graph.outputs.push_back(result);
  sk::CompileOptions options{.threads = job.threads};
  if (job.name == "unfused") options.backends = {"opencv"};
  return sk::compile(graph, options);
}

/// One pipeline serves every size.
const sk::Pipeline& pipeline_for(const Job& job, const std::vector<sk::Type>& types) {
  static std::map<std::pair<std::string, int>, sk::Pipeline> pipelines;
  const std::pair key{job.name + job.chain, job.threads};
  if (!pipelines.contains(key)) pipelines.emplace(key, compiled(job, types));
  return pipelines.at(key);
}

Elements elements_of(std::span<const sk::Data> outputs) {
  Elements elements;
  for (const sk::Data& output : outputs)
    for (const sk::Tensor& tensor : tensors_in(output)) {
      const sk::Tensor packed = tensor.packed();
      elements.dtype = to_string(packed.dtype());
      elements.bytes.insert(elements.bytes.end(), packed.data(), packed.data() + packed.bytes());
    }
  return elements;
}

std::vector<Contestant> contestants(const Job& job) {
  std::vector<sk::Data> inputs;
  std::vector<sk::Type> types;
  types.reserve(job.inputs.size());
  for (const Picture& picture : job.inputs) types.push_back(inputs.emplace_back(as_data(picture)).type());
  const sk::Pipeline& pipeline = pipeline_for(job, types);
  Contestant skerry{"Skerry", pipeline.explain(types, sk::ExplainFormat::json), [=] { pipeline.prepare(types); }};
  if (job.allocating) {
    skerry.call = [=] { pipeline(inputs); };
    skerry.outputs = [=] { return elements_of(pipeline(inputs).outputs()); };
  } else {
    const auto outputs = std::make_shared<std::vector<sk::Data>>();
    for (const sk::Type& type : pipeline.output_types(types)) outputs->push_back(buffer_for(type));
    skerry.call = [=] { pipeline.run(inputs, *outputs); };
    skerry.outputs = [=] { return elements_of(*outputs); };
  }
  return {skerry};
}

}
}  // namespace bench

int main() { bench::serve({"Skerry", bench::contestants}); }
