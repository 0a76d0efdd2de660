// A model that begins with a convolution is fed NHWC, and nobody can tell but by the plan.
#include <numeric>

#include "models.hpp"
#include "skerry/bundle.hpp"
#include "skerry/ops/sampling.hpp"
#include "skerry/push_source.hpp"
#include "skerry/stream.hpp"

namespace skerry::test {
namespace {

using testing::HasSubstr;
using testing::Not;

/// No two of its elements are equal.
Image ramp() {
  Image image(PixelFormat::of(Color::bgr), {8, 6});
  for (std::uint8_t y = 0; y < 6; ++y) std::iota(image.row(y), image.row(y) + 24, static_cast<std::uint8_t>(24 * y));
  return image;
}

Model model_of(const std::string& name, int batch = 0) {
  return load_model(model_path(name), {.engine = "openvino", .batch = batch, .input = {{"color", "rgb"}}});
}

std::string plan_of(const Pipeline& pipeline) { return pipeline.explain(std::array{ramp().type()}); }

TEST(ChannelsLast, GivesTheResultsOfPlanes) {
  for (const std::string name : {"convolves", "convolves_four", "free_convolves"}) {
    SCOPED_TRACE(name);
    const Tensor expected = run_once(model_of(name), ramp());
    // The second load takes the compiled model from the cache, which also holds the one for planes.
    for (int load = 0; load < 2; ++load) {
      const Value in = input("in");
      const Pipeline pipeline = compile({{in}, {infer(model_of(name), in)}});
      EXPECT_THAT(plan_of(pipeline), HasSubstr("channels_last"));
      EXPECT_EQ(pipeline({ramp()}).outputs().at(0).tensor(), expected);
    }
  }
}

TEST(ChannelsLast, HoldsForBatchesOfRegions) {
  const Value in = input("in");
  const Value boxes = input("boxes", Type::list(Type::region()));
  const Graph graph{{in, boxes}, {infer_each(model_of("convolves", 4), in, boxes)}};
  const Data regions = List{Region::of({0, 0, 8, 6}), Region::of({2, 0, 10, 6}), Region::of({0, 1, 8, 7})};
  const Pipeline pipeline = compile(graph);
  EXPECT_THAT(pipeline.explain(std::array{ramp().type(), Type::list(Type::region())}), HasSubstr("channels_last"));
  const List outputs = pipeline({ramp(), regions}).outputs().at(0).list();
  const List expected = compile(graph, {.backends = {"opencv"}})({ramp(), regions}).outputs().at(0).list();
  ASSERT_EQ(outputs.size(), 3U);
  for (std::size_t i = 0; i < outputs.size(); ++i) EXPECT_EQ(outputs[i].tensor(), expected[i].tensor());
}

TEST(ChannelsLast, GoesIntoABundle) {
  const ScratchFolder folder;
  const Value in = input("in");
  save_bundle(compile({{in}, {infer(model_of("convolves"), in)}}), std::array{std::vector{ramp().type()}},
              folder / "b");
  const Pipeline loaded = load(folder / "b");
  EXPECT_THAT(plan_of(loaded), HasSubstr("channels_last"));
  EXPECT_EQ(loaded({ramp()}).outputs().at(0).tensor(), run_once(model_of("convolves"), ramp()));
}

TEST(ChannelsLast, LeavesATensorThatIsAlsoAnOutput) {
  const Value in = input("in");
  const Value tensor = to_tensor(in, {.size = Size{8, 6}, .color = Color::rgb});
  const Pipeline pipeline = compile({{in}, {tensor, infer(model_of("convolves"), tensor)}});
  const Result result = pipeline({ramp()});
  EXPECT_EQ(result.outputs()[0].tensor().shape(), (Shape{1, 3, 6, 8}));
  EXPECT_EQ(result.outputs()[1].tensor(), run_once(model_of("convolves"), ramp()));
}

TEST(ChannelsLast, LeavesAModelThatDoesNotBeginWithAConvolution) {
  const Value in = input("in");
  EXPECT_THAT(plan_of(compile({{in}, {infer(model_of("means"), in)}})), Not(HasSubstr("channels_last")));
}

TEST(ChannelsLast, AnObserverGetsTheModelsOwnOrder) {
  const Value in = input("in");
  const Pipeline pipeline = compile({{in}, {infer(model_of("convolves"), in)}});
  Tensor seen;
  const auto source = std::make_shared<PushSource>();
  source->push(ramp(), 0);
  source->close();
  for (const Result& result :
       pipeline.stream(source, {.model_observer = [&](const ModelActivity& run) { seen = run.inputs[0]; }}))
    EXPECT_FALSE(result.error);
  const Pipeline planes = compile({{in}, {to_tensor(in, {.color = Color::rgb})}});
  EXPECT_EQ(seen, planes({ramp()}).outputs().at(0).tensor());
}

}
}
