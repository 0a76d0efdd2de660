#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "compiler/toy_backends.hpp"
#include "skerry/ops/inference.hpp"
#include "skerry/ops/time.hpp"
#include "support/support.hpp"

namespace skerry::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Islands : public testing::Test {
 protected:
  std::string error_for(const Value& output, const CompileOptions& options = {}) const {
    return error_of([&] { plan_of({{x}, {output}}, options); });
  }
  std::string explained(const Value& output, ExplainFormat format = ExplainFormat::text) const {
    return compile({{x}, {output}}).explain(std::vector{number_type()}, format);
  }

  Value x = input("x", number_type());
  Value a = mix({x}, 1).named("a");
};

TEST_F(Islands, FollowTheUsersOrderOfBackendsAndFallBackOpByOp) {
  const Value b = mix({a}, 2, "red").named("b");
  EXPECT_THAT(islands_of({{x}, {b}}), ElementsAre("red:a,b"));
  EXPECT_THAT(islands_of({{x}, {b}}, {.backends = {"blue", "red"}}), ElementsAre("blue:a", "red:b"));
  EXPECT_THAT(error_for(b, {.backends = {"blue"}}), AllOf(HasSubstr("step 'b'"), HasSubstr("blue: it is for red")));
  EXPECT_THAT(error_for(b, {.backends = {"bleu"}}), HasSubstr("did you mean 'blue'?"));
}

TEST_F(Islands, StayApartWhereMergingWouldMakeACycle) {
  const Value c = mix({a, mix({a}, 2, "blue").named("b")}, 3).named("c");
  EXPECT_THAT(islands_of({{x}, {c}}), ElementsAre("red:a", "blue:b", "red:c"));
  EXPECT_THAT(explained(c), AllOf(HasSubstr("apart from 'a': merging them would make a cycle"),
                                  HasSubstr("mix is not on red: it is for blue")));
}

TEST_F(Islands, GiveALoneOpToTheNextBackendIfTheFirstOnlyGainsByFusing) {
  EXPECT_THAT(islands_of({{x}, {mix({x}, 1, "fused").named("b")}}), ElementsAre("blue:b"));
  EXPECT_THAT(islands_of({{x}, {mix({a}, 1, "fused").named("b")}}), ElementsAre("red:a,b"));
}

TEST_F(Islands, ATagGroupsUnconnectedStepsAndKeepsOthersOut) {
  const Value b = mix({a}, 2).named("b").in_island("mine");
  const Value c = mix({x}, 3).named("c").in_island("mine");
  const Graph graph{{x}, {mix({b, c}, 4).named("d")}};
  EXPECT_THAT(islands_of(graph), ElementsAre("red:a", "red:b,c", "red:d"));
  EXPECT_EQ(plan_of(graph).islands[1].name, "mine");
}

TEST_F(Islands, BadTagsAndPinsNameTheStepsAndTheReason) {
  const Value first = a.in_island("t");
  EXPECT_THAT(
      error_for(mix({mix({first}, 2).named("b")}, 3).named("c").in_island("t")),
      HasSubstr(
          "the island 't' would make a cycle, since data leaves it and comes back: step 'a' -> step 'b' -> step 'c'"));
  EXPECT_THAT(error_for(mix({first}, 2, "blue").named("b").in_island("t")),
              AllOf(HasSubstr("step 'b'"), HasSubstr("step 'a'"), HasSubstr("would span two backends")));
  EXPECT_THAT(error_for(mix({a}, 2, "red").named("b").on("blue")),
              AllOf(HasSubstr("step 'b'"), HasSubstr("'blue', which refuses mix: it is for red")));
  EXPECT_THAT(error_for(mix({every(first, 2)}, 2).named("b").in_island("t")), HasSubstr("different rates"));
}

TEST_F(Islands, ATagHoldsForAStepThatIsAllRegionArithmetic) {
  const Value first = a.in_island("t");
  define_op({.name = "rejoin", .lower = [](const Operation&, std::span<const Value> inputs) {
               return join_batch(split_batch(inputs[0]));
             }});
  EXPECT_THAT(error_for(step("rejoin", {first}).named("b").in_island("t")), HasSubstr("would span two backends"));
}

TEST_F(Islands, NeverMergeAcrossListsOrRates) {
  const Value each = mix({mix({split_batch(mix({x}, 7).named("s")), a}, 2).named("b")}, 3).named("c");
  EXPECT_THAT(islands_of({{x}, {each}}), testing::IsSupersetOf({"red:a", "red:b,c"}));
  const Value slow = mix({a, every(x, 3)}, 2).named("b");
  EXPECT_THAT(explained(slow), HasSubstr("they run at different rates"));
}

TEST_F(Islands, EqualSubexpressionsMergeAndUnwantedStepsGo) {
  const Value unused = input("unused", number_type());
  const Plan plan = plan_of({{x, unused}, {mix({mix({x}, 1), mix({x}, 1), mix({x}, 2)}, 3)}});
  ASSERT_EQ(plan.islands.size(), 1);
  EXPECT_EQ(plan.islands[0].body.nodes.size(), 3);
  EXPECT_EQ(plan.slots.size(), 2) << "data inside an island has no slot";
  EXPECT_EQ(plan.inputs[1], -1);
}

TEST_F(Islands, ConstantsFold) {
  const Value folded = join_batch(split_batch(constant(Tensor::of(DType::i32, {2, 1}, {3, 4}))));
  EXPECT_THAT(islands_of({{}, {folded}}), IsEmpty());
  EXPECT_THAT(compile({{}, {folded}})({})[folded].tensor().numbers(), ElementsAre(3, 4));
}

TEST_F(Islands, ExplainGeneratesNoCodeAndKeepsNamesAsText) {
  const int before = islands_compiled();
  const std::string name = "a \"b\" \\N <&>\n";
  const Value b = mix({a}, 2, "blue").named("b").in_island(name);
  const auto json = nlohmann::json::parse(explained(b, ExplainFormat::json));
  EXPECT_EQ(json["islands"][1]["name"], name);
  EXPECT_EQ(json["islands"][1]["backend"], "blue");
  EXPECT_EQ(json["islands"][1]["ops"], nlohmann::json::array({"mix"}));
  EXPECT_EQ(json["slots"][1]["bytes"], 4);
  EXPECT_THAT(explained(b, ExplainFormat::dot), HasSubstr(R"(label="a \"b\" \\N <&amp;>\n on blue)"));
  EXPECT_EQ(islands_compiled(), before);
}

TEST_F(Islands, TheGraphCanBeDumpedAfterEachPass) {
  std::vector<std::string> passes;
  std::string last;
  plan_of({{x}, {a}}, {.after_pass = [&](std::string_view pass, const std::string& graph) {
            passes.emplace_back(pass);
            last = graph;
          }});
  EXPECT_THAT(passes, testing::IsSupersetOf({"lower", "place", "partition"}));
  EXPECT_THAT(last, HasSubstr("%1 = mix(salt: 1) %0 : tensor i32 1, from a, on red, in island 0"));
}

TEST(TrivialGraphs, RunWithoutStartingABackend) {
  const int before = islands_compiled();
  const Value x = input("x");
  const Value seven = constant(number(7));
  const Tensor given = number(3);
  const Result result = compile({{x, input("unused")}, {x, seven, x, x.named("again")}})({given, Data()});
  EXPECT_EQ(result.outputs()[0].tensor().data(), given.data());
  EXPECT_TRUE(result.outputs() == (std::vector<Data>{given, number(7), given, given}));
  EXPECT_THAT(result.names(), ElementsAre("x", "output1", "x", "again"));

  Stream once = compile({{}, {seven}}).stream(std::vector<Feed>{{}});
  EXPECT_TRUE((*once.pull())[seven] == Data(number(7)));
  EXPECT_FALSE(once.pull());
  EXPECT_EQ(islands_compiled(), before);
}

TEST(OddGraphs, UnconnectedPartsAndTensorsWithoutElementsRun) {
  const Value x = input("x");
  const Value y = input("y");
  const Result result = compile({{x, y}, {mix({x}, 1), mix({y}, 2)}})({number(5), Tensor(DType::i32, {0, 3})});
  EXPECT_TRUE(result.outputs()[0] == Data(number(mixed({5}, 1))));
  EXPECT_EQ(result.outputs()[1].tensor().shape(), (Shape{0, 3}));
}

TEST(TypeErrors, AriseAtTheUsersCallWithTheOpTheTypesAndTheCure) {
  const Value picture = input("picture", Type::image(PixelFormat::of(Color::gray)));
  EXPECT_EQ(error_of([&] { mix({picture}, 1); }), "mix: it takes tensors; give it one (given image gray u8)");
  EXPECT_THAT(error_of([&] { step("mix", {picture}, {{"slat", 1}}); }), HasSubstr("did you mean 'salt'?"));
  EXPECT_THAT(error_of([&] { step("mxi", {picture}); }), HasSubstr("did you mean 'mix'?"));
  EXPECT_THAT(error_of([&] { step("mix", {picture}, {{"salt", 0.5}}); }), HasSubstr("'salt' must be a whole number"));
  EXPECT_THAT(error_of([&] { step("mix", {}, {{"salt", 1}}); }), HasSubstr("'in' is missing"));

  const Value open = input("open");
  const Pipeline pipeline = compile({{open}, {mix({open}, 1).named("late")}});
  EXPECT_THAT(error_of([&] { pipeline({noise(PixelFormat::of(Color::gray), {2, 2})}); }),
              testing::StartsWith("step 'late': mix: it takes tensors"));
  EXPECT_THAT(error_of([&] { compile({{}, {open}}); }), HasSubstr("the input 'open', which the graph does not list"));
}

}
}
