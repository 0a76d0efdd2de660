// The values are NumPy's.
#include <cmath>
#include <limits>

#include "helpers.hpp"
#include "skerry/ops/geometry.hpp"
#include "skerry/ops/pointwise.hpp"

namespace skerry::test {
namespace {

using enum DType;
using testing::AllOf;
using testing::HasSubstr;
using In = const Values&;

constexpr double nan = std::numeric_limits<double>::quiet_NaN();
constexpr double inf = std::numeric_limits<double>::infinity();

std::string applied(const std::string& symbol, const std::vector<Data>& operands) {
  return result_of(operands, [&](In in) { return op(symbol, in); });
}

std::string with_literal(const Tensor& tensor, const std::string& symbol, const Value& literal) {
  return result_of({tensor}, [&](In in) { return op(symbol, {in[0], literal}); });
}

TEST(Operators, PromoteTheirOperands) {
  const auto sum = [](DType a, DType b) {
    return run({row(a, {1}), row(b, {1})}, [](In in) { return op("+", in); }).tensor().dtype();
  };
  for (const auto [a, b, result] : std::initializer_list<std::array<DType, 3>>{{u8, i8, i16},
                                                                               {u8, u16, u16},
                                                                               {u16, i8, i32},
                                                                               {u16, i16, i32},
                                                                               {u8, i16, i16},
                                                                               {u16, i64, i64},
                                                                               {boolean, i8, i8},
                                                                               {u8, f16, f16},
                                                                               {i16, f16, f32},
                                                                               {i32, f16, f64},
                                                                               {i64, f32, f32},
                                                                               {i32, f32, f32},
                                                                               {f16, f32, f32},
                                                                               {f32, f64, f64},
                                                                               {boolean, boolean, boolean}}) {
    EXPECT_EQ(sum(a, b), result) << to_string(a) << " " << to_string(b);
    EXPECT_EQ(sum(b, a), result) << to_string(b) << " " << to_string(a);
  }
}

TEST(Operators, Broadcast) {
  EXPECT_EQ(applied("-", {counting({2, 1}), counting({3})}), "i32 2x3: 0 -1 -2 1 0 -1");
  EXPECT_EQ(applied("+", {counting({2, 1, 2}), counting({2, 2})}), "i32 2x2x2: 0 2 2 4 2 4 4 6");
  EXPECT_EQ(applied("*", {counting({0, 3}), counting({3})}), "i32 0x3:");
  EXPECT_THAT(applied("+", {counting({2, 3}), counting({2})}), AllOf(HasSubstr("'+'"), HasSubstr("2x3 and 2 do not")));
}

TEST(Operators, WrapAround) {
  EXPECT_EQ(applied("+", {row(u8, {200}), row(u8, {100})}), "u8 1: 44");
  EXPECT_EQ(applied("neg", {row(u8, {1, 0})}), "u8 2: 255 0");
  EXPECT_EQ(applied("abs", {row(i8, {-128, -3})}), "i8 2: -128 3");
  EXPECT_EQ(applied("*", {row(i32, {65536}), row(i32, {65536})}), "i32 1: 0");
  EXPECT_EQ(applied("**", {row(u8, {3, 0}), row(u8, {7, 0})}), "u8 2: 139 1");
  EXPECT_THAT(applied("**", {row(i32, {2}), row(i32, {-1})}), HasSubstr("power -1"));
}

TEST(Operators, DivideAsPythonDoes) {
  const std::vector<Data> integers{row(i32, {7, -7, 7, -7, 5}), row(i32, {2, 2, -2, -2, 0})};
  EXPECT_EQ(applied("/", integers), "f64 5: 3.5 -3.5 -3.5 3.5 inf");
  EXPECT_EQ(applied("//", integers), "i32 5: 3 -4 -4 3 0");
  EXPECT_EQ(applied("%", integers), "i32 5: 1 1 -1 -1 0");
  const std::vector<Data> least{row(i64, {-0x1p63}), row(i64, {-1})};
  EXPECT_EQ(applied("//", least), "i64 1: -9.2234e+18");
  EXPECT_EQ(applied("%", least), "i64 1: 0");
  const std::vector<Data> floats{row(f64, {1, -5.5, 1, -1}), row(f64, {0.1, 2, 0, inf})};
  EXPECT_EQ(applied("//", floats), "f64 4: 9 -3 inf -1");
  EXPECT_EQ(applied("%", floats), "f64 4: 0.1 0.5 nan inf");
}

TEST(Operators, CompareAndCombineBooleans) {
  const std::vector<Data> floats{row(f32, {1, 2, 3, nan}), row(f32, {2})};
  EXPECT_EQ(applied(">", floats), "bool 4: 0 0 1 0");
  EXPECT_EQ(applied("<=", floats), "bool 4: 1 1 0 0");
  EXPECT_EQ(applied("!=", floats), "bool 4: 1 0 1 1");
  EXPECT_EQ(applied("max", floats), "f32 4: 2 2 3 nan");
  EXPECT_EQ(applied("min", {floats[1], floats[0]}), "f32 4: 1 2 2 nan");
  EXPECT_EQ(applied("==", {row(i32, {16777217}), row(f32, {16777216})}), "bool 1: 0");
  const std::vector<Data> flags{row(boolean, {0, 1, 0, 1}), row(boolean, {0, 0, 1, 1})};
  EXPECT_EQ(applied("&", flags), "bool 4: 0 0 0 1");
  EXPECT_EQ(applied("^", flags), "bool 4: 0 1 1 0");
  EXPECT_EQ(applied("+", flags), "bool 4: 0 1 1 1");
  EXPECT_EQ(applied("~", {flags[0]}), "bool 4: 1 0 1 0");
  EXPECT_THAT(applied("-", flags), HasSubstr("use ^"));
  EXPECT_THAT(applied("&", floats), HasSubstr("brackets"));
}

TEST(Operators, GiveLiteralsTheOtherOperandsType) {
  EXPECT_EQ(with_literal(row(u8, {250}), "+", whole(10)), "u8 1: 4");
  EXPECT_EQ(with_literal(row(u8, {3}), "*", 0.5), "f64 1: 1.5");
  EXPECT_EQ(with_literal(row(f16, {3}), "*", constant(row(f64, {0.5, 2}))), "f16 2: 1.5 6");
  EXPECT_EQ(with_literal(row(u8, {3}), "*", constant(row(i64, {100}))), "i64 1: 300");
  EXPECT_EQ(with_literal(row(boolean, {1}), "+", whole(1)), "i64 1: 2");
  EXPECT_EQ(with_literal(row(f32, {0.1}), "==", 0.1), "bool 1: 1");
  EXPECT_EQ(with_literal(row(f32, {51}), "*", op("/", {whole(1), whole(255)})), "f32 1: 0.2");
  EXPECT_EQ(with_literal(row(i8, {5}), "*", op("neg", {whole(2)})), "i8 1: -10");

  EXPECT_THAT(with_literal(row(u8, {1}), "+", whole(300)), HasSubstr("'+': the number 300 does not fit in u8"));
  EXPECT_EQ(with_literal(row(u8, {44, 255}), "<", whole(300)), "bool 2: 1 1");
  EXPECT_EQ(with_literal(row(u8, {255}), "==", whole(-1)), "bool 1: 0");
  EXPECT_EQ(with_literal(row(u8, {150}), "/", whole(300)), "f64 1: 0.5");
}

TEST(Functions, GiveFloats) {
  const Tensor x = row(f32, {-200, -1, 0, 1e-5, 2, inf, nan});
  EXPECT_EQ(result_of({x}, [](In in) { return sigmoid(in[0]); }), "f32 7: 0 0.26894 0.5 0.5 0.8808 1 nan");
  EXPECT_EQ(result_of({x}, [](In in) { return tanh(in[0]); }), "f32 7: -1 -0.76159 0 1e-05 0.96403 1 nan");
  EXPECT_EQ(result_of({x}, [](In in) { return log(in[0]); }), "f32 7: nan nan -inf -11.513 0.69315 inf nan");
  EXPECT_EQ(result_of({row(f64, {-1.5, 2.5})}, [](In in) { return floor(in[0]); }), "f64 2: -2 2");
  EXPECT_EQ(applied("sqrt", {row(u8, {4})}), "f16 1: 2");
  EXPECT_EQ(applied("exp", {row(i16, {1})}), "f32 1: 2.7183");
  EXPECT_EQ(applied("cos", {row(i64, {1})}), "f64 1: 0.5403");
}

TEST(Functions, ChooseAndClip) {
  EXPECT_EQ(result_of({Tensor::of(f32, {2, 1}, {0.5, 0}), row(i8, {1, 2})},
                      [](In in) { return where(in[0], in[1], whole(-1)); }),
            "i8 2x2: 1 2 -1 -1");
  const Tensor levels = row(u8, {0, 100, 255});
  EXPECT_EQ(result_of({levels}, [](In in) { return clip(in[0], -5, 200); }), "u8 3: 0 100 200");
  EXPECT_EQ(result_of({levels}, [](In in) { return clip(in[0], 0.5); }), "f64 3: 0.5 100 255");
  EXPECT_EQ(result_of({levels, row(u8, {9, 9, 7})}, [](In in) { return step("clip", {in[0], whole(3), in[1]}); }),
            "u8 3: 3 9 7");
}

TEST(Casts, AgreeWithTheReferenceOnEveryPairOfTypes) {
  constexpr std::array all{u8, i8, u16, i16, i32, i64, f16, f32, f64, boolean};
  for (const DType from : all) {
    const Tensor numbers = row(from, {-1e12, -300, -2.5, 0, 0.5, 1.5, 200, 70001, 1e12});
    for (const DType to : all)
      EXPECT_EQ(run({numbers}, [&](In in) { return cast(in[0], to); }),
                run({numbers}, [&](In in) { return cast(in[0], to).on("opencv"); }))
          << to_string(from) << " to " << to_string(to);
  }
}

TEST(Joining, PromotesTensors) {
  EXPECT_EQ(result_of({Tensor::of(f32, {2, 1}, {0.5, 1.5}), Tensor::of(i64, {2, 2}, {1, 2, 3, 4})},
                      [](In in) { return concat(in, 1); }),
            "f32 2x3: 0.5 1 2 1.5 3 4");
  EXPECT_EQ(result_of({row(f16, {1})}, [](In in) { return concat({in[0], constant(row(f64, {0.5}))}); }),
            "f16 2: 1 0.5");
  const std::vector<Data> pair{row(u8, {1, 2}), row(i8, {-3, 4})};
  EXPECT_EQ(result_of(pair, [](In in) { return stack_tensors(in); }), "i16 2x2: 1 2 -3 4");
  EXPECT_EQ(result_of(pair, [](In in) { return stack_tensors(in, -1); }), "i16 2x2: 1 -3 2 4");
  EXPECT_THAT(result_of({counting({2}), counting({3})}, [](In in) { return stack_tensors(in); }),
              HasSubstr("2 and 3 differ"));
}

}
}
