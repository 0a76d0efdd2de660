#include <cmath>

#include "core/node.hpp"
#include "helpers.hpp"
#include "skerry/ops/pointwise.hpp"

namespace skerry::test {
namespace {

using enum DType;
using testing::ElementsAre;
using testing::HasSubstr;
using In = const Values&;

Image picture(PixelFormat format, Size size, const std::vector<double>& numbers) {
  const Image image(format, size);
  Tensor::of(format.dtype, image.tensor().shape(), numbers).copy_to(image.tensor());
  return image;
}

Image gray(DType dtype, const std::vector<double>& numbers) {
  return picture(PixelFormat::of(Color::gray, dtype), {static_cast<int>(numbers.size()), 1}, numbers);
}

std::string reference(const std::vector<Data>& inputs, const Build& build) {
  return text_of(run(inputs, build, {.backends = {"opencv"}}));
}

TEST(ImageOperators, Saturate) {
  const Image levels = gray(u8, {0, 7, 200});
  const auto with = [&](const char* symbol, const Value& number) {
    return reference({levels}, [&](In in) { return op(symbol, {in[0], number}); });
  };
  EXPECT_EQ(with("+", whole(100)), "gray u8 1x3: 100 107 255");
  EXPECT_EQ(with(">", 6.5), "gray u8 1x3: 0 255 255");
  EXPECT_EQ(with("//", whole(4)), "gray u8 1x3: 0 1 50");
  EXPECT_EQ(with("%", whole(4)), "gray u8 1x3: 0 3 0");
  EXPECT_EQ(with("%", whole(0)), "gray u8 1x3: 0 0 0");
  EXPECT_EQ(with("**", whole(2)), "gray u8 1x3: 0 49 255");
  EXPECT_EQ(with("**", 0.5), "gray u8 1x3: 0 3 14");
  EXPECT_EQ(reference({levels, gray(f32, {1, 0.5, 2})}, [](In in) { return op("*", in); }), "gray f32 1x3: 0 3.5 400");
  EXPECT_EQ(reference({levels}, [](In in) { return clip(in[0], 5, 100); }), "gray u8 1x3: 5 7 100");
  EXPECT_EQ(reference({levels}, [](In in) { return log(in[0]); }), "gray f32 1x3: -inf 1.9459 5.2983");
  const Image reals = gray(f32, {-200, -1.5, 200});
  EXPECT_EQ(reference({reals}, [](In in) { return sigmoid(in[0]); }), "gray f32 1x3: 0 0.18243 1");
  EXPECT_EQ(reference({reals}, [](In in) { return tanh(in[0]); }), "gray f32 1x3: -1 -0.90515 1");
  EXPECT_EQ(reference({reals}, [](In in) { return floor(in[0]); }), "gray f32 1x3: -200 -2 200");
}

TEST(ImageOperators, ChooseAmongPicturesAndNumbers) {
  const Image levels = gray(u8, {0, 7});
  const auto chosen = [&](const Value& a, const Value& b) {
    return reference({levels}, [&](In in) { return where(in[0], a, b); });
  };
  EXPECT_EQ(chosen(whole(9), whole(1)), "gray u8 1x2: 1 9");
  EXPECT_EQ(chosen(0.5, whole(-1)), "gray f32 1x2: -1 0.5");
  EXPECT_EQ(chosen(constant(row(i64, {1, 2, 3})), whole(0)), "bgr u8 1x2x3: 0 0 0 1 2 3");
  EXPECT_EQ(
      reference({levels, Tensor::of(boolean, {1, 2}, {1, 0})}, [](In in) { return where(in[1], whole(4), in[0]); }),
      "gray u8 1x2: 4 7");
}

TEST(ImageOperators, KeepThePicturesColourBesideAMask) {
  const Image pixel = picture(PixelFormat::of(Color::rgb), {1, 1}, {1, 2, 3});
  const auto mask = [](In in) { return op(">", {in[0], whole(1)}); };
  EXPECT_EQ(reference({pixel}, [&](In in) { return where(mask(in), in[0], whole(9)); }), "rgb u8 1x1x3: 9 2 3");
  EXPECT_EQ(reference({pixel}, [&](In in) { return op("&", {mask(in), in[0]}); }), "rgb u8 1x1x3: 0 2 3");
}

TEST(ImageOperators, FuseIntoOneKernel) {
  const Build build = [](In in) {
    const Value x = at("3:-2:,-40::,::-1", in);
    const Value levels = op("+", {op("//", {x, whole(3)}), op("%", {x, whole(7)})});
    const Value curve = op("**", {op("/", {cast(levels, f32), whole(3)}), 0.45});
    const Value soft = op("-", {sigmoid(curve), tanh(log(op("+", {curve, whole(1)})))});
    return where(op(">", {x, whole(60)}), clip(soft, 0, 0.4), floor(op("neg", {op("/", {cast(x, f32), whole(4)})})));
  };
  const Image frame = noise(PixelFormat::of(Color::bgr), {67, 29});
  EXPECT_THAT(islands_of({frame.type()}, build), ElementsAre("halide"));
  const Pipeline fused = pipeline_of(1, build);
  for (const Image& image : {frame, noise(frame.format(), {21, 6})})
    EXPECT_LT(max_difference(fused({image})["out"], run({image}, build, {.backends = {"opencv"}})), 1e-5);
}

TEST(ImageOperators, KeepZerosAndInfinitiesWhenFused) {
  const Value x = input("x");
  const Pipeline fused =
      compile({{x}, {log(x).named("log"), op("**", {x, -2.0}).named("power")}}, {.backends = {"halide"}});
  const Result result = fused({gray(f32, {0, -2, INFINITY, NAN})});
  EXPECT_EQ(text_of(result["log"]), "gray f32 1x4: -inf nan inf nan");
  EXPECT_EQ(text_of(result["power"]), "gray f32 1x4: inf 0.25 0 nan");
}

TEST(ImageIndexing, GivesWhatTheTensorWould) {
  const Image frame = noise(PixelFormat::of(Color::bgr), {9, 7});
  for (const char* pattern :
       {"1:-1:,-4::", "::2,1::3", "::-1", "-2:1:-2,5::-1", "...,0", "-100:100:,::,::-1", "...,1::"}) {
    const Data image = run({frame}, [&](In in) { return at(pattern, in); }, {.backends = {"opencv"}});
    EXPECT_EQ(image.image().tensor(), run({frame}, [&](In in) { return at(pattern, {to_array(in[0])}); }).tensor())
        << pattern;
  }
}

TEST(ImageIndexing, NamesTheColourAndRefusesWhatIsNoPicture) {
  const Image pixel = picture(PixelFormat::of(Color::bgra), {1, 1}, {1, 2, 3, 4});
  EXPECT_EQ(reference({pixel}, [](In in) { return at("...,:3:", in); }), "bgr u8 1x1x3: 1 2 3");
  EXPECT_EQ(reference({pixel}, [](In in) { return at("...,$", {in[0], constant(row(i64, {2, 1, 0}))}); }),
            "rgb u8 1x1x3: 3 2 1");
  EXPECT_EQ(reference({gray(u8, {5, 6})}, [](In in) { return at("...,None", in); }), "gray u8 1x2: 5 6");
  EXPECT_THAT(result_of({pixel}, [](In in) { return at("0", in); }), HasSubstr("to_array"));
  EXPECT_THAT(result_of({pixel}, [](In in) { return at("1::", in); }), HasSubstr("no rows"));
  EXPECT_THAT(result_of({pixel}, [](In in) { return at("...,4", in); }), HasSubstr("out of range"));
}

TEST(ImageIndexing, SaysWhereTheSliceLies) {
  const Value slice = at("2:6:,-10::", {input("frame", Type::image({}, {40, 8}))});
  const Operation& operation = primitive(slice).node().operation;
  const Transform map = operation.op->to_input(operation);
  EXPECT_EQ(map({0, 0}), (Point{0.75, 0.25}));
  EXPECT_EQ(map({1, 1}), (Point{1, 0.75}));
}

TEST(ImagesAsTensors, EnterOpsAlongAnAxis) {
  const Image pixels = picture(PixelFormat::of(Color::bgr), {2, 1}, {1, 9, 3, 7, 5, 6});
  EXPECT_EQ(result_of({pixels}, [](In in) { return reduce_max(in[0], 2); }), "u8 1x2: 9 7");
  EXPECT_EQ(result_of({pixels}, [](In in) { return argmax(in[0], -1); }), "i64 1x2: 1 0");
}

}
}
