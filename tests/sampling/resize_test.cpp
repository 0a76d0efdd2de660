// The fused resize beside the reference, between seeded sizes. One kernel serves them all.
#include <random>

#include "sampling/pictures.hpp"
#include "skerry/ops/pointwise.hpp"

namespace skerry::test {
namespace {

using enum DType;

struct ResizeCase {
  std::string mode;
  int channels;
  DType dtype;
  double bound = 0;
};

void PrintTo(const ResizeCase& one, std::ostream* out) { *out << one.mode << one.channels << to_string(one.dtype); }

class FusedResize : public ::testing::TestWithParam<ResizeCase> {};
INSTANTIATE_TEST_SUITE_P(, FusedResize,
                         ::testing::ValuesIn(std::vector<ResizeCase>{{"nearest", 3, u8},
                                                                     {"nearest", 3, i32},
                                                                     {"linear", 1, u8},
                                                                     {"linear", 2, u8},
                                                                     {"linear", 3, u8},
                                                                     {"linear", 4, f32, 1e-3},
                                                                     {"cubic", 4, u8, 1},
                                                                     {"cubic", 3, f32, 1e-2},
                                                                     {"area", 3, u8},
                                                                     {"area", 2, u8},
                                                                     {"area", 1, i16},
                                                                     {"area", 3, f32, 1e-2},
                                                                     {"linear_antialias", 3, u8},
                                                                     {"cubic_antialias", 1, u8},
                                                                     {"linear_antialias", 2, u16, 1}}),
                         ::testing::PrintToStringParamName());

/// Whole factors have rules of their own in OpenCV, so they come up often.
std::pair<Size, Size> draw_sizes(std::mt19937& random) {
  const auto below = [&](int limit) { return 1 + static_cast<int>(random() % limit); };
  const auto any_size = [&] { return Size{below(below(3) == 1 ? 5 : 150), below(below(3) == 1 ? 5 : 90)}; };
  const Size small = any_size();
  const int factor = below(4);
  const Size multiple{small.width * factor, small.height * (below(2) == 1 ? factor : below(3))};
  const Size other = below(2) == 1 ? multiple : any_size();
  return below(3) == 1 ? std::pair{small, other} : std::pair{other, small};
}

TEST_P(FusedResize, EqualsTheReferenceAtAnySizes) {
  const ResizeCase& one = GetParam();
  const PixelFormat format = PixelFormat::plain(one.channels, one.dtype);
  const auto build = [&](Value image, Value like) {
    // Half of the cases read their source as a formula, and the others from the caller's memory.
    const Value source = one.channels % 2 == 0 ? max(image, 3) : image;
    return step("resize", {source, {"like", like}}, {{"interpolation", one.mode}});
  };
  Comparison comparison(graph_of(build));
  std::mt19937 random(one.channels);
  for (int round = 0; round < 40; ++round) {
    const auto [from, to] = round == 39 ? std::pair{Size{1280, 720}, Size{500, 281}} : draw_sizes(random);
    comparison.check({fenced(noise(format, from, round), round % 2 == 0), flat(format, to, std::vector(4, 0.0))},
                     {one.bound});
  }
}

}  // namespace
}  // namespace skerry::test
