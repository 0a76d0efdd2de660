#include "skerry/pipeline.hpp"

#include <algorithm>
#include <set>
#include <unordered_set>

#include "api/island_code.hpp"
#include "api/pipeline_impl.hpp"
#include "compiler/compile.hpp"
#include "compiler/passes.hpp"
#include "core/backends.hpp"
#include "core/device_backend.hpp"
#include "core/fail.hpp"
#include "io/ffmpeg/pixels.hpp"
#include "skerry/devices.hpp"

namespace skerry {
namespace {

constexpr int most_threads = 1024;

CompileOptions settled(CompileOptions options) {
  if (options.threads < 0 || options.threads > most_threads)
    refuse("threads is {}; give 1 to {}, or 0 for one on each core", options.threads, most_threads);
  if (options.threads == 0) options.threads = available_threads();
  const std::vector<const Backend*> backends = backends_in_order(options.backends);
  if (Target::parse(options.target).is_device() &&
      std::ranges::none_of(backends, [](const Backend* backend) { return DeviceBackend::of(*backend); }))
    refuse("none of the backends allowed runs on the target {}; allow halide too", options.target);
  return options;
}

StepPlaces places_of(const Graph& graph) {
  StepPlaces places;
  for (const std::vector<Value>& values : {graph.inputs, in_order(graph.outputs)})
    for (const Value& value : values)
      if (const Marks& marks = value.node().marks; marks.place && !marks.name.empty())
        places.emplace(marks.name, marks.place);
  return places;
}

/// Runs `action`, and gives its errors the file and the line of their step.
template <class Action>
decltype(auto) locating(const Runtime& runtime, const Action& action) {
  try {
    return action();
  } catch (const Error&) {
    std::rethrow_exception(runtime.located(std::current_exception()));
  }
}

Image converted(const Image& frame, const PixelFormat& format) {
  // The scaler does not go from one YUV matrix to another.
  const Image packed =
      frame.format().planar() ? io::Scaler().convert(frame, PixelFormat::of(Color::bgr), frame.size()) : frame;
  return io::Scaler().convert(packed, format, frame.size()).with_pixel_aspect(frame.pixel_aspect());
}

Graph with_more_outputs(Graph graph, const std::vector<Value>& more) {
  graph.outputs.insert(graph.outputs.end(), more.begin(), more.end());
  return graph;
}

}

std::vector<InputSpec> input_specs(const Graph& graph) {
  std::unordered_set<const Node*> needed;
  for (const Value& value : in_order(graph.outputs))
    if (value.node().is(Form::input)) needed.insert(&value.node());
  std::vector<InputSpec> specs;
  std::set<std::string> names;
  for (const Value& value : graph.inputs) {
    if (!value.node().is(Form::input))
      refuse("input {} of the graph is a {} step; make inputs with input()", specs.size(),
             value.node().operation.op->name);
    if (!names.insert(value.name()).second) refuse("the graph has two inputs '{}'; rename one", value.name());
    specs.push_back({value.name(), value.type(), needed.erase(&value.node()) > 0});
  }
  if (!needed.empty())
    refuse("an output needs the input '{}', which the graph does not list; add that value to its inputs",
           (*needed.begin())->marks.name);
  return specs;
}

Pipeline::Impl::Impl(Graph source, CompileOptions given, Planner plans)
    : graph(std::move(source)),
      options(settled(std::move(given))),
      planner(std::move(plans)),
      runtime(input_specs(with_more_outputs(graph, planner.also_computed)),
              std::make_shared<Signature>(Signature{output_names(graph), graph.outputs}), places_of(graph),
              options.threads,
              {[this](std::span<const Type> inputs) { return planner.plan(graph, inputs, options); },
               [this](Plan& plan) {
                 check_target(options.target);
                 planner.generate(plan);
               },
               converted, planner.gives_other_formats}) {
  if (graph.outputs.empty()) refuse("the graph has no outputs, so there is nothing to compute; list at least one");
}

std::shared_ptr<Runtime> runtime_of(const Pipeline& pipeline) {
  return {std::make_shared<Pipeline>(pipeline), &pipeline.impl().runtime};
}

Pipeline compile(Graph graph, CompileOptions options) {
  return Pipeline(
      std::make_shared<Pipeline::Impl>(std::move(graph), std::move(options), Planner{make_plan, generate_code}));
}

Pipeline Pipeline::with_outputs(std::vector<Value> outputs) const {
  const Graph& whole = impl_->graph;
  for (const Value& output : outputs) {
    const auto is_it = [&](const Value& value) { return &value.node() == &output.node(); };
    if (std::ranges::none_of(whole.outputs, is_it) && std::ranges::none_of(whole.inputs, is_it))
      refuse("with_outputs was given a value that is no output or input of this pipeline; take it from graph()");
  }
  return Pipeline(std::make_shared<Impl>(Graph{whole.inputs, std::move(outputs)}, impl_->options, impl_->planner));
}

Result Pipeline::operator()(std::span<const Data> inputs) const {
  std::vector<Data> outputs(impl_->graph.outputs.size());
  auto signature = locating(impl_->runtime, [&] { return call(impl_->runtime, inputs, outputs); });
  return {std::move(signature), std::move(outputs)};
}

void Pipeline::run(std::span<const Data> inputs, std::span<Data> outputs) const {
  locating(impl_->runtime, [&] { call(impl_->runtime, inputs, outputs); });
}

Stream Pipeline::stream(std::shared_ptr<Source> source, const StreamOptions& options) const {
  return stream(std::vector<Feed>{Feed{std::move(source)}}, options);
}

Stream Pipeline::stream(std::vector<Feed> feeds, const StreamOptions& options) const {
  return start_stream({impl_, &impl_->runtime}, std::move(feeds), options);
}

std::vector<Type> Pipeline::output_types(std::span<const Type> inputs) const {
  const TypedGraph typed =
      locating(impl_->runtime, [&] { return infer_types(impl_->graph, impl_->runtime.checked(inputs)); });
  std::vector<Type> types;
  types.reserve(typed.graph.outputs.size());
  for (const Value& output : typed.graph.outputs) types.push_back(output.type());
  return types;
}

std::string Pipeline::explain(std::span<const Type> inputs, ExplainFormat format) const {
  return locating(impl_->runtime, [&] {
    const Plan plan = impl_->planner.plan(impl_->graph, impl_->runtime.plan_types(inputs), impl_->options);
    std::vector<Type> taken(inputs.begin(), inputs.end());
    for (std::size_t index = 0; index < taken.size(); ++index)
      if (const std::optional<PixelFormat> wanted = other_format(plan, index, taken[index]))
        taken[index] = Type::image(*wanted, taken[index].size());
    return skerry::explain(plan, taken, format);
  });
}

void Pipeline::prepare(std::span<const Type> inputs) const {
  locating(impl_->runtime, [&] { impl_->runtime.plan_for(inputs); });
}
const Graph& Pipeline::graph() const { return impl_->graph; }
int Pipeline::threads() const { return impl_->options.threads; }
PipelineStats Pipeline::stats() const { return impl_->runtime.stats(); }

int Pipeline::codec_threads(std::size_t files) const {
  // Codecs run beside the workers. Unless the machine itself caps the sum, they get half of the budget.
  const int shared = threads() >= available_threads() ? threads() : (threads() + 1) / 2;
  return std::max(1, shared / static_cast<int>(std::clamp<std::size_t>(files, 1, most_threads)));
}

}
