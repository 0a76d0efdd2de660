// Graphs, calls, pipeline files and bundles.
#include <array>

#include "check.hpp"

namespace {

void use_calls() {
  const sk::Value frame = sk::input("frame", sk::Type::image(sk::PixelFormat::of(sk::Color::gray)));
  const sk::Value brighter = sk::step("add", {frame, sk::Argument("in", 10)}).named("brighter");
  check(brighter.name() == "brighter" && brighter.type() == frame.type());
  check(throws<sk::UsageError>([&] { sk::step("flip", {frame}, {{"direction", "inside out"}}); }));

  int passes = 0;
  const sk::CompileOptions options{.backends = {"halide", "opencv"},
                                   .threads = 2,
                                   .after_pass = [&](std::string_view, const std::string&) { ++passes; },
                                   .target = "cpu"};
  const sk::Pipeline pipeline = sk::compile({{frame}, {brighter, ~brighter}}, options);
  const std::array types{gray_image(0).type()};
  pipeline.prepare(types);
  const sk::Result result = pipeline({gray_image(5)});
  check(first_pixel(result[brighter]) == 15 && first_pixel(result["output1"]) == 240 && !result.error);
  check(result.names()[0] == "brighter" && result.values().size() == 2 && result.outputs().size() == 2);
  const sk::PipelineStats stats = pipeline.stats();
  check(passes > 0 && stats.compiles == 1 && stats.compile_seconds > 0 && pipeline.threads() == 2);

  const sk::Image mine = gray_image(0);
  std::vector<sk::Data> outputs{mine, {}};
  pipeline.run(std::vector<sk::Data>{gray_image(7)}, outputs);
  check(first_pixel(mine) == 17 && first_pixel(outputs[1]) == 238 && pipeline.output_types(types)[1] == types[0]);
  check(first_pixel(pipeline.with_outputs({frame})({gray_image(7)})["frame"]) == 7 && pipeline.codec_threads(2) >= 0);
  check(pipeline.explain(types, sk::ExplainFormat::json).starts_with("{") && !pipeline.explain(types).empty());
  check(pipeline.explain(types, sk::ExplainFormat::dot).find("digraph") != std::string::npos);

  sk::save_bundle(pipeline, std::vector<std::vector<sk::Type>>{{types[0]}}, scratch("kept.bundle"),
                  sk::BundleOptions{.arch = ""});
  check(sk::is_bundle(scratch("kept.bundle")) && !sk::is_bundle("regions.yaml"));
  const sk::Pipeline loaded = sk::load(scratch("kept.bundle"), sk::LoadOptions{.threads = 1, .target = "cpu"});
  check(first_pixel(loaded({gray_image(1)})["brighter"]) == 11);
  const auto& [inputs, values] = pipeline.graph();
  check(sk::graph_from_bytes(sk::graph_to_bytes(pipeline.graph())) == sk::Graph{inputs, values});

  const sk::DeviceInfo device = sk::devices().at(0);
  sk::check_target(device.target);
  check(device.target == "cpu" && !device.name.empty() && device.memory >= 0);
  check(throws<sk::UsageError>([] { sk::check_target("abacus"); }));
}

void use_pipeline_files() {
  const sk::PipelineFileOptions options{.settings = {"outputs=[found, count]", "steps.found.score=0.85"},
                                        .precision = "f32"};
  const sk::PipelineFile file = sk::load_pipeline_file("regions.yaml", options);
  check(file.unused_inputs == std::set<std::string>{"zone"} && file.models.size() == 1 && file.files.size() >= 2);
  check(file.input_index("zone") == 1 && file.output_index("count") == 1 && file.locate("plain").ends_with("plain"));
  check(throws<sk::UsageError>([&] { file.output_index("cont"); }));
  const sk::Result result =
      sk::compile(file.graph, {.backends = {"opencv"}})({sk::open("inputs/photos/0.png")->read()->data, {}});
  check(result["found"].regions().at(0).label == "cat" && result["count"].tensor().numbers().at(0) == 10);

  const sk::Value frame = sk::input("frame");
  const sk::Graph graph{{frame}, {sk::step("window", {frame}, {{"left", 2}}).named("part")}};
  sk::save_pipeline_file(graph, scratch("saved.yaml"));
  check(sk::load_pipeline_file(scratch("saved.yaml")).graph == graph);
  check(sk::graph_from_bytes(sk::graph_to_bytes(graph)) == graph);

  const sk::SourceEntry yard = sk::load_sources_file("sources.yaml", sk::load_pipeline_file("regions.yaml")).at(1);
  check(yard.name == "yard" && yard.url.ends_with("2.png") && yard.input == 0);
  check(yard.constants.at(0).empty() && yard.constants.at(1).tensor().numbers().at(0) == 16);
}

}

void use_pipelines() {
  use_calls();
  use_pipeline_files();
}
