// The values are NumPy's.
#include "helpers.hpp"
#include "skerry/ops/inference.hpp"
#include "skerry/ops/pointwise.hpp"
#include "skerry/ops/regions.hpp"

namespace skerry::test {
namespace {

using enum DType;
using testing::ElementsAre;
using testing::HasSubstr;
using In = const Values&;

/// Of the numbers 0 to 23, as 2x3x4.
std::string picked(const std::string& pattern, std::vector<Data> indices = {}) {
  indices.insert(indices.begin(), counting({2, 3, 4}));
  return result_of(indices, [&](In in) { return at(pattern, in); });
}

TEST(Indexing, TakesIntegersAndSlices) {
  EXPECT_EQ(picked("1,-1,2"), "i32 scalar: 22");
  EXPECT_EQ(picked("...,1"), "i32 2x3: 1 5 9 13 17 21");
  EXPECT_EQ(picked("0,::-2,1:-1:"), "i32 2x2: 9 10 1 2");
  EXPECT_EQ(picked("None,1,-100:1:,None,100::-3"), "i32 1x1x1x2: 15 12");
  EXPECT_EQ(picked("::,2:1:"), "i32 2x0x4:");
  EXPECT_EQ(picked("1,1,::9223372036854775807"), "i32 1: 16");
}

TEST(Indexing, PlacesTheAxesOfIndexTensors) {
  const Tensor two = row(i64, {2, -3});
  EXPECT_EQ(picked("::,$,1:3:", {two}), "i32 2x2x2: 9 10 1 2 21 22 13 14");
  EXPECT_EQ(picked("::,$,$", {two, row(u8, {0, 3})}), "i32 2x2: 8 3 20 15");
  EXPECT_EQ(picked("$,$,0", {Tensor::of(i8, {2, 1}, {1, 0}), two}), "i32 2x2: 20 12 8 0");
  // A slice stands between the integer and the tensor, so the tensor's axis comes first.
  EXPECT_EQ(picked("1,::,$", {two}), "i32 2x3: 14 18 22 13 17 21");
  EXPECT_EQ(picked("::,$,...,0", {row(i64, {0, 1, 2})}), "i32 3x2: 0 12 4 16 8 20");
  EXPECT_EQ(picked("$,0", {Tensor::of(i32, {}, {-1})}), "i32 4: 12 13 14 15");
}

TEST(Indexing, TakesMasks) {
  EXPECT_EQ(picked("0,$", {row(boolean, {1, 0, 1})}), "i32 2x4: 0 1 2 3 8 9 10 11");
  EXPECT_EQ(picked("$,:2:", {Tensor::of(boolean, {2, 3}, {0, 1, 0, 0, 0, 1})}), "i32 2x2: 4 5 20 21");
  EXPECT_EQ(picked("$,$,0", {row(boolean, {0, 1}), row(i32, {2, 0})}), "i32 2: 20 12");
  EXPECT_EQ(picked("...,$", {row(boolean, {0, 0, 0, 0})}), "i32 2x3x0:");
  EXPECT_EQ(picked("0,0,$", {Tensor::of(boolean, {}, {1})}), "i32 1x4: 0 1 2 3");
  EXPECT_EQ(picked("$", {Tensor::of(boolean, {}, {0})}), "i32 0x2x3x4:");
}

TEST(Indexing, RefusesWhatDoesNotFit) {
  EXPECT_THAT(picked("::,3"), HasSubstr("the index 3 is out of range for axis 1, whose length is 3"));
  EXPECT_THAT(picked("$", {row(i64, {0, -3})}), HasSubstr("the index -3 is out of range for axis 0"));
  EXPECT_THAT(picked("0,0,0,0"), HasSubstr("too many indices"));
  EXPECT_THAT(picked("...,0,..."), HasSubstr("one '...'"));
  EXPECT_THAT(picked("::0"), HasSubstr("cannot be 0"));
  EXPECT_THAT(picked("$", {row(f32, {0})}), HasSubstr("integers or booleans"));
  EXPECT_THAT(picked("$", {row(boolean, {1, 0, 0})}), HasSubstr("a mask of shape 3 does not fit"));
  EXPECT_THAT(picked("$,$", {row(i32, {0, 1}), row(i32, {0, 1, 2})}), HasSubstr("do not broadcast"));
  EXPECT_THAT(picked("None,None,None,None,None,None"), HasSubstr("8 axes at most"));
}

TEST(Indexing, GivesAViewOfWhatLiesSideBySide) {
  const Tensor tensor = counting({2, 3, 4});
  const Data part = run({tensor}, [](In in) { return reshape(at("1,1::", in), {-1}); });
  EXPECT_EQ(part.tensor().data(), tensor.data() + (16 * sizeof(int)));
}

TEST(Indexing, FollowsLengthsThatChangeFromCallToCall) {
  const Pipeline pipeline = pipeline_of(1, [](In in) {
    const Value kept = at("$", {in[0], op(">", {at("::,0", in), whole(0)})});
    return op("+", {reshape(at("::-1", {kept}), {-1, 1}), whole(10)});
  });
  const auto result = [&](std::initializer_list<double> numbers) {
    return text_of(pipeline({Tensor::of(i32, {2, 2}, numbers)})["out"]);
  };
  EXPECT_EQ(result({1, 2, 0, 4}), "i32 2x1: 11 12");
  EXPECT_EQ(result({0, 2, 0, 4}), "i32 0x1:");
  EXPECT_EQ(result({1, 2, 3, 4}), "i32 4x1: 13 14 11 12");
}

TEST(Indexing, MapsOverListsOfTensors) {
  EXPECT_EQ(result_of({counting({2, 3})},
                      [](In in) {
                        const Value rows = split_batch(in[0]);
                        return at("$", {rows, op("==", {op("%", {rows, whole(2)}), whole(0)})});
                      }),
            "[i32 2: 0 2][i32 1: 4]");
}

TEST(Indexing, TakesEntriesOfOtherLists) {
  const Tensor boxes = Tensor::of(f32, {3, 4}, {0, 0, 9, 9, 1, 0, 9, 9, 2, 0, 9, 9});
  const auto left_edges = [&](const char* pattern, std::vector<Data> inputs = {}) {
    inputs.insert(inputs.begin(), boxes);
    const Data result = run(inputs, [&](Values in) {
      in[0] = to_regions(in[0]);
      return at(pattern, in);
    });
    std::vector<float> edges;
    for (const Region& region : result.regions()) edges.push_back(region.box().x1);
    return edges;
  };
  EXPECT_THAT(left_edges("1"), ElementsAre(1));
  EXPECT_THAT(left_edges("-1"), ElementsAre(2));
  EXPECT_THAT(left_edges("7:0:-1"), ElementsAre(2, 1));
  EXPECT_THAT(left_edges("$", {row(boolean, {1, 0, 1})}), ElementsAre(0, 2));
}

TEST(Indexing, SavesAViewBeforeAnotherOutputOverwritesIt) {
  const Value x = input("x");
  const Tensor memory = counting({3});
  std::vector<Data> outputs{memory, Data()};
  compile({{x}, {op("+", {x, whole(10)}), at("1::", {x})}}).run(std::vector<Data>{memory}, outputs);
  EXPECT_EQ(text_of(outputs), "[i32 3: 10 11 12][i32 2: 1 2]");
}

TEST(Shapes, ReshapeAndPermute) {
  const auto reshaped = [](const Shape& from, const Shape& to) {
    return result_of({counting(from)}, [&](In in) { return reshape(in[0], to); });
  };
  EXPECT_EQ(reshaped({2, 3}, {-1, 2}), "i32 3x2: 0 1 2 3 4 5");
  EXPECT_EQ(reshaped({0, 3}, {2, -1}), "i32 2x0:");
  EXPECT_THAT(reshaped({2, 3}, {4, -1}), HasSubstr("6 elements do not fill"));
  EXPECT_THAT(reshaped({2, 3}, {-1, -1}), HasSubstr("one -1"));
  EXPECT_THAT(reshaped({0, 3}, {0, -1}), HasSubstr("any length"));
  EXPECT_EQ(result_of({counting({2, 2, 2})}, [](In in) { return permute(in[0], {-1, 0, 1}); }),
            "i32 2x2x2: 0 2 4 6 1 3 5 7");
  EXPECT_THAT(result_of({counting({2, 2})}, [](In in) { return permute(in[0], {1, -1}); }), HasSubstr("axis 1 twice"));

  // Wider than a band of tiles, and with edges that fill no tile.
  const std::vector<double> turned =
      run({counting({2, 135, 7})}, [](In in) { return permute(in[0], {0, 2, 1}); }).tensor().numbers();
  for (int i = 0; i < 2 * 7 * 135; ++i) ASSERT_EQ(turned[i], (i / 945 * 945) + (i % 135 * 7) + (i % 945 / 135)) << i;
}

TEST(Shapes, PermuteAfterPickingAndReducing) {
  const Tensor source =
      Tensor::of(i32, {2, 3, 4}, {5, 1, 9, 3, 7, 2, 8, 6, 0, 4, 11, 10, 3, 12, 1, 9, 2, 7, 13, 0, 8, 6, 5, 14});
  const Tensor mask = row(boolean, {1, 0});
  const auto turned = [](In in) { return Values{permute(in[0], {2, 0, 1}), in[1]}; };
  const Data whole_permutation = run({source, mask}, [&](In in) { return turned(in)[0]; });
  const std::vector<Build> uses{[](In in) { return at("1::2,-1", {in[0]}); },
                                [](In in) { return at("...,::-1", {in[0]}); },
                                [](In in) { return at("1::,$", in); },
                                [](In in) { return at("::,$,0", in); },
                                [](In in) { return argmax(at("1::", {in[0]}), -1); },
                                [](In in) { return reduce_sum(in[0], 0); }};
  for (const Build& use : uses)
    EXPECT_EQ(text_of(run({source, mask}, [&](In in) { return use(turned(in)); })),
              text_of(run({whole_permutation, mask}, use)));

  const Pipeline best = pipeline_of(1, [](In in) { return reduce_max(at("::,4::", {permute(in[0], {1, 0})}), 1); });
  EXPECT_THAT(best.explain(std::vector{Type::tensor(f32, {6, 9})}), testing::Not(HasSubstr("permute")));
}

TEST(Shapes, MakeTables) {
  EXPECT_EQ(result_of({row(i64, {10})}, [](In in) { return op("+", {in[0], arange(3)}); }), "i64 3: 10 11 12");
  EXPECT_EQ(result_of({row(f32, {0})}, [](In in) { return op("+", {in[0], grid({20, 16}, {8, 32})}); }),
            "f32 7x3: 0 0 8 1 0 8 2 0 8 0 1 8 1 1 8 2 1 8 0 0 32");
  EXPECT_THAT(error_of([] { grid({30000, 30000}, {1}); }), HasSubstr("over the limit"));
}

TEST(Islands, HoldAWholeDecoderUpToItsMask) {
  const Build decoder = [](In in) {
    const Value scores = sigmoid(at("0,4::", in));
    const Value best = reduce_max(scores, 0);
    const Value keep = op(">", {best, 0.5});
    const Value classes = argmax(at("::,$", {scores, keep}), 0);
    return stack_tensors({op("**", {at("$", {best, keep}), 0.5}), cast(classes, f32)}, 1);
  };
  EXPECT_THAT(islands_of({Type::tensor(f32, {1, 6, 3})}, decoder), ElementsAre("native", "native"));
}

}
}
