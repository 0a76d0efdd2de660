// The syntax of expressions, their errors and their limits. tests/python compares their values with NumPy's.
#include "io/pipeline_file/expression.hpp"

#include "core/node.hpp"
#include "language.hpp"
#include "skerry/bundle.hpp"
#include "skerry/expr.hpp"
#include "skerry/ops/pointwise.hpp"

namespace skerry::test {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;
using Expressions = LanguageTest;
using Numbers = std::vector<double>;

TEST_F(Expressions, HaveNumPysSpelling) {
  const std::vector<std::pair<std::string, Numbers>> cases{
      {"a[0] + b * 2", {21, 42, 63}},
      {"-a[0] ** 2", {-1, -4, -9}},
      {"2 ** -a[0, :2]", {0.5, 0.25}},
      {"b - 5 - a[0]", {4, 13, 22}},
      {"2 ** 3 ** 2 + 0 * b[:1]", {512}},
      {"a[1, ::-1]", {6, 5, 4}},
      {"a[(1, 2)]", {6}},
      {"a[..., -1]", {3, 6}},
      {"a[:, 1 + 1:]", {3, 6}},
      {"b[[2, 0]]", {30, 10}},
      {"b[[True, False, True]]", {10, 30}},
      {"b[[]]", {}},
      {"a[(a > 1) & ~(a >= 4)]", {2, 3}},
      {"[7, 8, 9][-1] + .5", {9.5}},
      {"-7 // 2 + -7 % 3 * 100", {196}},
      {"[b[2], 4, a[0, 0]]", {30, 4, 1}},
      {"concat([b, a[0]], axis=0)", {10, 20, 30, 1, 2, 3}},
      {"concat(b, [1], axis=0,)", {10, 20, 30, 1}},
      {"reshape(a, (3, -1))[1]", {3, 4}},
      {"clip(b, 15, high=25)", {15, 20, 25}},
      {"arange(3) * 1e1", {0, 10, 20}},
      {"top_k(b, 2).indices", {2, 1}},
      {"top_k(b, k=1)['values']", {30}},
      {"cast(b * 10, dtype=u8)", {100, 200, 255}},
      {"max(argmax(a, axis=1), 2.5)", {2.5, 2.5}},
      {"record(x=a, y=b).y", {10, 20, 30}},
      {"when(b, if_=a[0, 0] > 0)", {10, 20, 30}},
      {"min(b, inf)", {10, 20, 30}},
      {"b", {10, 20, 30}},
      {"concat([[1, 2], [3]])", {1, 2, 3}},
      {"stack([b, a[0]], 1)[0]", {10, 1}},
      {"clip(b, None, 15)", {10, 15, 15}},
      {"b[:min(2, 3)]", {10, 20}},
      {"reshape(a, [1, 2, 3][:0:-1])[2]", {5, 6}},
      {"[1, 2, 3, 4][-3::2]", {2, 4}},
  };
  for (const auto& [text, expected] : cases) EXPECT_EQ(numbers(with_expr(text)), expected) << text;
}

TEST_F(Expressions, ArithmeticOnNumbersKeepsATensorsType) {
  for (const char* text : {"a * (1 / 255)", "a / ([1, 2, 3] * 0.5)", "a + pi"})
    EXPECT_EQ(run(read(with_expr(text)).graph).outputs()[0].tensor().dtype(), DType::f32) << text;
}

TEST_F(Expressions, InGivesNamesToStepsWhoseOwnAreNoWords) {
  EXPECT_THAT(numbers(with_steps("  my-b.1: {expr: b + 1}\n  out: {expr: 'x[:k] * k', in: {x: my-b.1, k: 2}}")),
              ElementsAre(22, 42));
}

TEST_F(Expressions, ATextHasPythonsEscapes) {
  const Graph graph = read(with_steps("  out:\n    expr: "
                                      R"(probe(a, note='it\'s\n\d\\'))"))
                          .graph;
  EXPECT_EQ(graph.outputs[0].node().operation.params.text("note"), "it's\n\\d\\");
}

TEST_F(Expressions, ReadAShape) {
  EXPECT_THAT(numbers(with_expr("a.shape")), ElementsAre(2, 3));
  EXPECT_THAT(numbers(with_expr("b / a[:, a[0] > 1].shape[1]")), ElementsAre(5, 10, 15));
  EXPECT_THAT(numbers(with_expr("to_image(a).shape")), ElementsAre(2, 3));
  const Value frame = input("frame");
  const Pipeline pipeline = compile({{frame}, {expr("frame.shape", {{"frame", frame}})}});
  for (const int width : {6, 8})
    EXPECT_EQ(pipeline({Image(PixelFormat::of(Color::i420), {width, 4})}).outputs()[0].tensor(),
              Tensor::of(DType::i64, {3}, {4, 1.0 * width, 3}));
}

TEST_F(Expressions, DoNotReduceEachNumberOfAList) {
  const std::string widths = "to_regions([[0, 0, 2, 2], [0, 0, 5, 5]]).width";
  const std::string arguments = "(2 * " + widths + ")";
  for (const std::string op : {"argmax", "reduce_max", "reduce_mean"})
    EXPECT_THAT(failure(with_expr(op + arguments)), HasSubstr("join_batch(x)"));
  EXPECT_THAT(numbers(with_expr("argmax(join_batch(" + widths + "))")), ElementsAre(1));
}

TEST_F(Expressions, IndexTheStackOfAnEmptyList) {
  const Result result = run(read(with_expr("join_batch(to_regions([[0, 0, 2, 2]])[:0].points)[:, 3]")).graph);
  EXPECT_EQ(result.outputs()[0].tensor().shape(), (Shape{0, 2}));
}

TEST_F(Expressions, StartACycleOfBooleans) {
  EXPECT_THAT(numbers(with_expr("previous(out, initial=False) | (a[0, 0] > 0)")), ElementsAre(1));
  EXPECT_THAT(numbers(with_steps("  was: {op: previous, in: out, initial: true}\n  out: {expr: '~was'}")),
              ElementsAre(0));
}

TEST_F(Expressions, MayCloseACycle) {
  const Pipeline pipeline = compile(read(with_expr("previous(initial=0, in=out) + a")).graph);
  const Data two = Tensor::of(DType::f32, {1}, {2});
  Numbers sums;
  for (const Result& result : pipeline.stream({Feed{source_of({two, two, two}), nullptr}}))
    sums.push_back(result.outputs()[0].tensor().numbers()[0]);
  EXPECT_THAT(sums, ElementsAre(2, 4, 6));
  EXPECT_THAT(refusal(with_expr("(out + 1) * 2")), HasSubstr("the steps form a cycle: 'out' reads 'out'"));
}

TEST_F(Expressions, MistakesPointAtTheirColumn) {
  const std::vector<std::tuple<std::string, int, std::string>> cases{
      {"a + ", 3, "expected a name, a number or a bracket, and found the end"},
      {"a + (b", 6, "expected ',' or ')'"},
      {"a b", 2, "expected an operator or the end, and found 'b'"},
      {"a $ b", 2, "'$' has no meaning"},
      {"a \u2212 b", 2, "replace it with -"},
      {"2x", 0, "'2x' is no number"},
      {"a > 1 and b", 6, "write & for and"},
      {"a > 1 & b < 2", 10, "comparisons cannot be chained"},
      {"np.exp(a)", 3, "call an op by its name, as in exp(x)"},
      {"a + bb", 4, "there is no step or input 'bb'; did you mean 'b'?"},
      {"bb", 0, "there is no step or input 'bb'"},
      {"1 + sigmod(a)", 4, "did you mean 'sigmoid'?"},
      {"softmax(a, axs=1)", 0, "softmax has no key 'axs'; did you mean 'axis'?"},
      {"softmax(axis=1, a)", 16, "a value without a key follows one with a key"},
      {"softmax(a, 1, axis=1)", 0, "'axis' is given twice"},
      {"softmax(a, axis=b[0])", 0, "it must be known when the file is read"},
      {"a[:b]", 3, "a slice takes whole numbers"},
      {"a[:4 / 2]", 5, "divide with //"},
      {"maximum(a, 0)", 0, "there is no op 'maximum'; write max(a, b)"},
      {"a.max()", 2, "as in reduce_max(x, axis=0)"},
      {"a + 'b'", 2, "the text 'b' is no value"},
      {"a * (1 / 0)", 7, "it divides by zero"},
      {"[1, 2][2]", 6, "the list has 2 entries"},
      {"a + 9007199254740993", 2, "beyond the limit of 2^53"},
  };
  for (const auto& [text, offset, cause] : cases)
    EXPECT_THAT(refusal(with_expr(text)),
                AllOf(StartsWith("p.yaml:4:" + std::to_string(16 + offset) + ": step 'out': "), HasSubstr(cause)))
        << text;
  EXPECT_THAT(refusal(with_steps("  out: {expr: concat(a, b)}")), HasSubstr("put the whole expression in quotes"));
  EXPECT_THAT(refusal(with_steps("  out: {expr: a[0]}")), HasSubstr("put the whole expression in quotes"));
  EXPECT_THAT(refusal(with_steps("  my-a: {expr: a}\n  out: {expr: my-a}")), HasSubstr("`in: {x: my-a}`"));
}

TEST_F(Expressions, ATypeErrorHasItsColumnAndTheShapes) {
  const std::string file = with_expr("1 + a[:, :2] * b");
  EXPECT_THAT(failure(file),
              AllOf(StartsWith("p.yaml:4:29: step 'out': in `a[:, :2] * b`: "), HasSubstr("2x2"), HasSubstr("f32 3")));
  try {
    run(read(file).graph);
    ADD_FAILURE();
  } catch (const UsageError& error) {
    const ErrorContext& context = error.context();
    EXPECT_EQ(std::tie(context.step, context.line, context.column), std::tuple("out", 4, 29));
  }
}

TEST_F(Expressions, ColumnsHoldHoweverTheTextIsQuotedOrFolded) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"  out: {expr: a + nope}", "4:19"},
      {R"(  out: {expr: "record(x=a)[\"x\"] + nope"})", "4:37"},
      {"  \u00e9: {expr: a}\n  out: {expr: '\u00e9 + nope'}", "5:20"},
      {"  out:\n    expr: >-\n      a -\n      b - nope", "7:11"},
      {"  out:\r\n    expr: |\r\n      a +\r\n         nope", "7:10"},
      {"  out:\n    expr:\n      a +\n      nope", "7:7"},
  };
  for (const auto& [steps, place] : cases)
    EXPECT_THAT(refusal(with_steps(steps)), StartsWith("p.yaml:" + place + ": "));
  EXPECT_THAT(refusal(with_expr("a"), {.settings = {"steps.out.expr=a + nope"}}), HasSubstr("nope, column 5: "));
}

TEST_F(Expressions, HaveLimitsOnLengthAndNesting) {
  std::string sum = "b";
  while (sum.size() + 2 <= pipeline_file::max_expression_bytes) sum += "+b";
  EXPECT_EQ(read(with_expr(sum)).graph.outputs.size(), 1);
  EXPECT_THAT(refusal(with_expr(sum + "+b")), HasSubstr("longer than the limit of 65536 bytes"));
  EXPECT_THAT(numbers(with_expr(std::string(63, '(') + "b" + std::string(63, ')'))), ElementsAre(10, 20, 30));
  for (const std::string opening : {"(", "[", "-", "a[", "exp(", "a**"}) {
    std::string deep;
    for (int i = 0; i < 10'000; ++i) deep += opening;
    EXPECT_THAT(refusal(with_expr(deep + "a")), HasSubstr("nested deeper than the limit of 64")) << opening;
  }
}

TEST_F(Expressions, AnImageIsNoIndexAndBooleansAreAMask) {
  EXPECT_THAT(failure(with_expr("b[median_blur(a, size=3) > 2]")), HasSubstr("an image is no index"));
  EXPECT_THAT(numbers(with_expr("to_array(dilate(a > 5, size=3))[0]")), ElementsAre(0, 255, 255));
}

TEST_F(Expressions, AreSavedAndStored) {
  const Graph graph = read(with_expr("max(-a[:, [0, 2], None][..., 0] // 2, abs(b[1:]) * -0.25) @ ~[1, 2]")).graph;
  const Tensor expected = Tensor::of(DType::f32, {2}, {8, 13});
  EXPECT_EQ(run(graph).outputs()[0].tensor(), expected);
  save_pipeline_file(graph, folder / "saved.yaml");
  for (const Graph& again : {read_path(folder / "saved.yaml").graph, graph_from_bytes(graph_to_bytes(graph))}) {
    EXPECT_TRUE(again == graph);
    EXPECT_EQ(run(again).outputs()[0].tensor(), expected);
  }
}

TEST_F(Expressions, AProgramHasThemToo) {
  const Value a = input("a");
  const Value b = input("b");
  const ExprOptions options{
      .imports = {folder.write("lib.yaml", "skerry: 1\nfunctions: {twice: {in: x, steps: {y: {expr: 2*x}}, out: y}}")}};
  const Value sum = expr("twice(x[0]) + y", {{"x", a}, {"y", b + 1}}, options);
  EXPECT_THAT(run({{a, b}, {sum}}).outputs()[0].tensor().numbers(), ElementsAre(13, 25, 37));
  EXPECT_EQ(error_of([&] { expr("x + )", {{"x", a}}); }),
            "expr, column 5: expected a name, a number or a bracket, and found ')'");
  EXPECT_THAT(error_of([&] { run({{a, b}, {expr("x @ x", {{"x", a}})}}); }),
              StartsWith("expr, column 3: in `x @ x`: "));
}

}
}
