// Graphs, pipeline files and compiled pipelines.
#include "skerry/pipeline.hpp"

#include "binding.hpp"
#include "skerry/bundle.hpp"
#include "skerry/pipeline_file.hpp"

namespace skerry::python {
namespace {

void bind_graphs(nb::module_& module) {
  bind_class<Graph>(module, "Graph")
      .def(nb::init<std::vector<Value>, std::vector<Value>>())
      .def_prop_ro("inputs", [](const Graph& graph) { return graph.inputs; })
      .def_prop_ro("outputs", [](const Graph& graph) { return graph.outputs; })
      .def("to_bytes",
           [](const Graph& graph) {
             const std::vector<std::byte> bytes = unlocked([&] { return graph_to_bytes(graph); });
             return nb::bytes(bytes.data(), bytes.size());
           })
      .def_static("from_bytes", [](const nb::bytes& bytes) {
        const std::span span(static_cast<const std::byte*>(bytes.data()), bytes.size());
        return unlocked([&] { return graph_from_bytes(span); });
      });

  bind_class<PipelineFile>(module, "PipelineFile")
      .def_static("load",
                  [](const std::string& path, const std::vector<std::string>& settings, const std::string& precision) {
                    return unlocked([&] { return load_pipeline_file(path, {settings, precision}); });
                  })
      .def_prop_ro("graph", [](const PipelineFile& file) { return file.graph; })
      .def_ro("files", &PipelineFile::files);
}

}  // namespace

void bind_pipeline(nb::module_& module) {
  using Types = std::vector<Type>;
  bind_graphs(module);
  module.def("is_bundle", &is_bundle);
  bind_class<Pipeline>(module, "Pipeline")
      .def_static("compile",
                  [](const Graph& graph, const std::vector<std::string>& backends, int threads,
                     const std::string& target, bool device_outputs) {
                    return compile(
                        graph,
                        {.backends = backends, .threads = threads, .target = target, .device_outputs = device_outputs});
                  })
      .def_static("load_bundle",
                  [](const std::string& path, int threads, const std::string& target, bool device_outputs) {
                    return unlocked([&] {
                      return skerry::load(path,
                                          {.threads = threads, .target = target, .device_outputs = device_outputs});
                    });
                  })
      .def_prop_ro("graph", [](const Pipeline& pipeline) { return pipeline.graph(); })
      .def_prop_ro("threads", &Pipeline::threads)
      .def("codec_threads", &Pipeline::codec_threads)
      .def("with_outputs", &Pipeline::with_outputs)
      .def("call",
           [](const Pipeline& pipeline, const List& inputs) { return unlocked([&] { return pipeline(inputs); }); })
      .def("output_types", [](const Pipeline& pipeline,
                              const Types& types) { return unlocked([&] { return pipeline.output_types(types); }); })
      .def("explain", [](const Pipeline& pipeline, const Types& types, int format) {
        return unlocked([&] { return pipeline.explain(types, ExplainFormat(format)); });
      });
}

}  // namespace skerry::python
