#include <gmock/gmock.h>

#include <cmath>

#include "core/buffer_pool.hpp"
#include "core/fail.hpp"
#include "skerry/graph.hpp"
#include "support/support.hpp"

namespace skerry::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Tensors, RoundAndSaturateNumbers) {
  EXPECT_THAT(Tensor::of(DType::u8, {5}, {-3, 0.5, 1.5, 300, NAN}).numbers(), ElementsAre(0, 0, 2, 255, 0));
  EXPECT_THAT(Tensor::of(DType::f16, {2}, {0.5}).numbers(), ElementsAre(0.5, 0.5));
  EXPECT_THAT(Tensor::of(DType::boolean, {2}, {0, -7}).numbers(), ElementsAre(0, 1));
  EXPECT_THAT(error_of([] { Tensor::of(DType::u8, {3}, {1, 2}); }), HasSubstr("2 numbers do not fill the shape 3"));
}

TEST(Tensors, RefuseShapesThatCannotExist) {
  EXPECT_THAT(error_of([] { Tensor(DType::f32, {1 << 30, 1 << 30, 1 << 30}); }), HasSubstr("would not fit in memory"));
  EXPECT_THAT(error_of([] { Tensor(DType::f32, {any_size}); }), HasSubstr("leaves some open"));
}

TEST(Images, RoundTheirChromaPlanesUp) {
  const Image image(PixelFormat::of(Color::nv12), {5, 3});
  EXPECT_EQ(image.tensor(1).shape(), (Shape{2, 3, 2}));
  EXPECT_EQ(image.type().bytes(), 27);
}

TEST(Images, RefuseAStrideShorterThanARow) {
  std::array<std::uint8_t, 12> pixels{};
  EXPECT_THAT(error_of([&] { Image::view(PixelFormat::of(Color::bgr), {2, 2}, pixels.data(), 5); }),
              HasSubstr("it must be at least 6"));
}

TEST(Regions, KnowWhenTheyHaveNoArea) {
  EXPECT_TRUE(Region::of({-5, -5, 1, 1}).valid());
  EXPECT_FALSE(Region::of({2, 2, 2, 9}).valid());
  EXPECT_FALSE(Region::of({0, 0, NAN, 9}).valid());
  EXPECT_FALSE(Region::of({0, 0, INFINITY, 9}).valid());
  EXPECT_FALSE((Region{.map = {{1, 0, 0, 0, 1, 0, -2, 0, 1}}}).valid()) << "it passes through infinity";
}

TEST(Transforms, AreUndoneByTheirInverse) {
  const Transform map{{2, 1, 5, -1, 3, 7, 0.1, 0.2, 1}};
  const Point back = (map.inverse() * map)({3, 4});
  EXPECT_NEAR(back.x, 3, 1e-5);
  EXPECT_NEAR(back.y, 4, 1e-5);
  EXPECT_NEAR(map.inverse()({5, 7}).x, 0, 1e-5);
}

TEST(Lists, HaveTheTypeThatAllTheirEntriesShare) {
  const PixelFormat gray = PixelFormat::of(Color::gray);
  EXPECT_EQ(Data(List{Image(gray, {1, 2}), Data(), Image(gray, {3, 4})}).type(), Type::list(Type::image(gray)));
  EXPECT_THAT(error_of([&] { Data(List{Image(gray, {1, 2}), Region()}).type(); }), HasSubstr("one type"));
}

TEST(Objects, AreReadOnlyAsTheirOwnType) {
  const Data data = Object::of("Count", 7);
  EXPECT_EQ(data.object().get<int>(), 7);
  EXPECT_THAT(error_of([&] { data.object().get<float>(); }), HasSubstr("'Count'"));
  EXPECT_THAT(error_of([&] { data.image(); }), HasSubstr("an image was asked of Count"));
}

TEST(Constants, DoNotDependOnTheCallersMemory) {
  float number = 1;
  const Graph graph{{}, {constant(Tensor::view(DType::f32, {}, &number))}};
  number = 2;
  EXPECT_TRUE(graph == (Graph{{}, {step("constant", {}, {{"value", 1}})}}));
  EXPECT_FALSE(graph == (Graph{{}, {constant(Tensor::view(DType::f32, {}, &number))}}));
}

TEST(BufferPool, GivesTheLatestFreedBufferAgain) {
  const std::byte* first = allocate(100'000).get();
  const std::int64_t before = buffers_allocated();
  EXPECT_EQ(allocate(99'000).get(), first);
  EXPECT_EQ(buffers_allocated(), before);
}

TEST(Suggestions, FindANearNameOrListTheChoices) {
  const std::vector<std::string> known{"gaussian_blur", "resize", "sobel"};
  EXPECT_EQ(suggestion("resise", known), "did you mean 'resize'?");
  EXPECT_EQ(suggestion("blur", known), "did you mean 'gaussian_blur'?");
  EXPECT_EQ(suggestion("x", known), "the choices are gaussian_blur, resize and sobel");
}

}
}
