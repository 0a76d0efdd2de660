#include <gmock/gmock.h>

#include "core/node.hpp"
#include "skerry/halide.hpp"
#include "skerry/pipeline.hpp"
#include "support/support.hpp"

namespace skerry::test {
namespace {

Op op_named(const char* name) {
  return {.name = name, .infer = [](const Operation& operation) { return operation.inputs[0]; }};
}

void give_formula(const std::string& op, int level) {
  define_formula({op, [level](const Operation&, const Neighborhood& in) { return (in.at(0) * 0) + level; }});
}

int fused_level(const std::string& op) {
  const Value in = input("in");
  const Pipeline pipeline = compile({{in}, {step(op, {in}).on("halide")}});
  return pipeline({noise(PixelFormat::of(Color::gray), {8, 2})}).outputs()[0].image().row<std::uint8_t>(0)[0];
}

TEST(Shadowing, AUsersOpDoesNotGetTheBuiltInsFormula) {
  define_shadowable_op(op_named("newer"));
  give_formula("skerry:newer", 1);
  define_op(op_named("newer"));
  EXPECT_THAT(error_of([] { fused_level("newer"); }), testing::HasSubstr("no fused form"));

  give_formula("newer", 2);
  EXPECT_EQ(fused_level("newer"), 2);
  EXPECT_EQ(fused_level("skerry:newer"), 1);
}

TEST(Shadowing, ABuiltInDoesNotGetTheUsersFormula) {
  define_shadowable_op(op_named("unfused"));
  define_op(op_named("unfused"));
  give_formula("unfused", 2);
  EXPECT_THAT(error_of([] { fused_level("skerry:unfused"); }), testing::HasSubstr("no fused form"));
}

}  // namespace
}  // namespace skerry::test
