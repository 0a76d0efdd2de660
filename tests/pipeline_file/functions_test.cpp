// Functions, imports, constants from files, and functions as decoders.
#include <fmt/core.h>

#include "io/npy.hpp"
#include "language.hpp"
#include "skerry/expr.hpp"
#include "support/stub_model.hpp"

namespace skerry::test {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;
using Functions = LanguageTest;
using Imports = LanguageTest;

/// The functions start at line 7, if the steps take one line.
std::string with_functions(const std::string& steps, const std::string& functions) {
  return with_steps(steps) + "functions:\n" + functions + "\n";
}

const std::string affine =
    "  affine: {in: [x], params: {gain: 2, bias: 0}, steps: {y: {expr: x * gain + bias}}, out: y}\n";

TEST_F(Functions, AreCalledAsOpsAndInExpressions) {
  EXPECT_THAT(numbers(with_functions("  out: {op: affine, in: b, bias: 1}", affine)), ElementsAre(21, 41, 61));
  EXPECT_THAT(numbers(with_functions("  out: {op: affine, in: {x: b}, gain: 1/2}", affine)), ElementsAre(5, 10, 15));
  EXPECT_THAT(numbers(with_functions("  out: {op: affine, x: b, gain: b}", affine)), ElementsAre(100, 400, 900));
  EXPECT_THAT(numbers(with_functions("  out: {expr: \"affine(affine(b), gain=[1, 0, 1], bias=a[0])\"}", affine)),
              ElementsAre(21, 2, 63));
  EXPECT_THAT(
      numbers(with_functions("  out: {op: affine, in: b}", affine), {.settings = {"functions.affine.params.gain=3"}}),
      ElementsAre(30, 60, 90));
}

TEST_F(Functions, ParametersStandInKeysAndSlices) {
  const std::string functions = R"(
  part:
    in: [x]
    params: {columns: 2, top: null, type: i32, extra: 100, output: values}
    steps:
      flat: {op: reshape, in: x, shape: [-1, columns]}
      low: {op: clip, in: flat, low: 2, high: top}
      more: {op: add, in: [low, extra]}
      whole: {op: cast, in: more, dtype: type}
      best: {expr: "top_k(whole[0, :columns], k=columns - 1)[output]"}
    out: best)";
  EXPECT_THAT(numbers(with_functions("  out: {op: part, in: a, columns: 3}", functions)), ElementsAre(103, 102));
  EXPECT_THAT(numbers(with_functions("  out: {expr: \"part(a, columns=6, top=4, extra=0)\"}", functions)),
              ElementsAre(4, 4, 4, 3, 2));
  EXPECT_THAT(numbers(with_functions("  out: {op: part, in: a, columns: 3, output: indices}", functions)),
              ElementsAre(2, 0));
}

TEST_F(Functions, AParameterMayNameAFunctionAndLeavesAChoiceOfItsNameAlone) {
  const std::string functions = affine + R"(
  twice: {in: [x], params: {f: abs}, steps: {y: {op: f, in: x}, z: {expr: f(y)}}, out: z}
  norm: {in: [x], params: {l1: 2}, steps: {y: {op: reduce_norm, in: x, norm: l1}, z: {expr: y * l1}}, out: z})";
  EXPECT_THAT(numbers(with_functions("  out: {op: twice, in: b, f: affine}", functions)), ElementsAre(40, 80, 120));
  EXPECT_THAT(numbers(with_functions("  out: {expr: norm(twice(-b))}", functions)), ElementsAre(120));
}

TEST_F(Functions, GiveSeveralResultsAndReadFields) {
  const std::string functions = R"(
  both: {in: [x, y], steps: {sum: {expr: x + y}}, out: {sum: sum, first: x}}
  sum_of: {in: [pair], out: pair.sum})";
  EXPECT_THAT(numbers(with_functions("  two: {op: both, in: [b, 1]}\n  out: {op: sum_of, in: two}", functions)),
              ElementsAre(11, 21, 31));
}

TEST_F(Functions, EachCallHasItsOwnStateAndCyclesPassThrough) {
  const std::string file =
      with_functions("  echo: {expr: last(echo) * 2 + a}\n  out: {expr: \"[total(a), total(a * 10), echo]\"}", R"(
  last: {in: [x], steps: {y: {op: previous, in: x, initial: 0}}, out: y}
  total: {in: [x], steps: {sum: {expr: last(sum) + x}}, out: sum})");
  const Data one = Tensor::of(DType::f32, {}, {1});
  std::vector<double> last;
  for (const Result& result : compile(read(file).graph).stream({Feed{source_of({one, one, one}), nullptr}}))
    last = result.outputs()[0].tensor().numbers();
  EXPECT_THAT(last, ElementsAre(3, 30, 7));
}

TEST_F(Functions, ShadowOnlyTheNewerOps) {
  const std::string floor = "  floor: {in: [x], steps: {y: {expr: floor(x / 7) + 100}}, out: y}";
  EXPECT_THAT(numbers(with_functions("  out: {expr: floor(b)}", floor)), ElementsAre(101, 102, 104));
  EXPECT_THAT(numbers(with_functions("  out: {op: \"skerry:floor\", in: b}", floor)), ElementsAre(10, 20, 30));
  EXPECT_EQ(refusal(with_functions("  out: {expr: a}", "  resize: {in: [x], out: x}")),
            "p.yaml:7: function 'resize': there is an op of this name; rename the function");
}

TEST_F(Functions, MistakesNameTheCallAndTheLine) {
  const std::vector<std::tuple<std::string, std::string, std::string>> cases{
      {"{op: afine, in: a}", affine,
       "p.yaml:4: step 'out': there is no op or function 'afine'; did you mean 'affine'?"},
      {"{op: affine, in: a, gian: 1}", affine, "p.yaml:4: step 'out': the function 'affine' has no key 'gian'; did"},
      {"{op: affine}", affine, "p.yaml:4: step 'out': the function 'affine' is given nothing for its `in` 'x'"},
      {"{op: affine, in: [a, b]}", affine, "p.yaml:4: step 'out': the function 'affine' has 1 `in` values"},
      {"{op: f, in: a}", "  f: {in: [x], steps: {y: {expr: x + b}}, out: y}",
       "p.yaml:7:38: step 'out/y': in `x + b`: there is no step or input 'b' in the function 'f'; a function sees "
       "only"},
      {"{op: f, in: a}", "  f: {in: [x], out: y}",
       "p.yaml:7: step 'out': there is no step or input 'y' in the function"},
      {"{expr: a}", "  f: {in: [x], steps: {y: {expr: x +* 1}}, out: y}", "p.yaml:7:37: function 'f': expected a name"},
      {"{expr: a}", "  f: {in: [x]}", "p.yaml:7: function 'f': it has no 'out'"},
      {"{expr: a}", "  f: {in: [x], params: {x: 1}, out: x}", "p.yaml:7: function 'f': 'x' names two of its"},
      {"{op: f, in: a}",
       "  f: {in: [x], steps: {y: {op: g, in: x}}, out: y}\n  g: {in: [x], steps: {y: {expr: f(x)}}, out: y}",
       "p.yaml:8:34: step 'out/y/y': in `f(x)`: the function 'f' calls itself"},
  };
  for (const auto& [step, functions, message] : cases)
    EXPECT_THAT(refusal(with_functions("  out: " + step, functions)), StartsWith(message));
  EXPECT_THAT(failure(with_functions("  out: {op: affine, in: a, gain: [1, 2]}", affine)),
              StartsWith("p.yaml:7:69: step 'out/y': in `x * gain`: "));
}

TEST_F(Functions, HaveLimitsOnDepthAndExpansion) {
  const auto tower = [&](int levels, const char* body, const char* params) {
    std::string functions = fmt::format("  f{}: {{in: [x], params: {{p: 0}}, out: x}}\n", levels);
    for (int i = 0; i < levels; ++i)
      functions += fmt::format("  f{}: {{in: [x], params: {{p: {}}}, steps: {{y: {{expr: \"{}\"}}}}, out: y}}\n", i,
                               params, fmt::format(fmt::runtime(body), i + 1));
    return with_functions("  out: {op: f0, in: b}", functions);
  };
  EXPECT_THAT(numbers(tower(31, "f{0}(x) + 1", "0")), ElementsAre(41, 51, 61));
  EXPECT_THAT(refusal(tower(32, "f{0}(x)", "0")), HasSubstr("nested deeper than the limit of 32"));
  // Each level doubles the steps, the calls or a list.
  EXPECT_THAT(refusal(tower(30, "f{0}(x) + f{0}(x)", "0")), HasSubstr("than the limit of"));
  EXPECT_THAT(refusal(tower(30, "f{0}(x, p=[p, p])", "0")), HasSubstr("more values than the limit of 4000000"));
  EXPECT_THAT(refusal(tower(30, "f{0}(x, p=[p, p, x]) + p", "0")), HasSubstr("than the limit of"));
}

TEST_F(Functions, TextsAndListsThatAnExpressionRepeatsCountTowardsTheLimit) {
  std::string sum = "x";
  std::string list = "0";
  for (int i = 0; i < 10'000; ++i) {
    sum += "+x";
    list += ",0";
  }
  for (const std::string& keys : {"in: {x: [" + list + "]}", "in: {x: a}, island: " + std::string(300'000, 't')})
    EXPECT_THAT(refusal(with_steps(fmt::format("  out: {{expr: a+{}, {}}}", sum, keys))),
                HasSubstr("than the limit of 4000000"));
}

TEST_F(Imports, BringFunctionsModelsAndTheirFilesFromAnotherFolder) {
  std::filesystem::create_directory(folder / "lib");
  const std::array<std::int32_t, 3> offsets{1, 2, 3};
  folder.write("lib/offsets.npy", io::npy_header(DType::i32, std::array<std::int64_t, 1>{3}) +
                                      std::string(reinterpret_cast<const char*>(offsets.data()), sizeof offsets));
  folder.write("lib/base.yaml", "skerry: 1\nfunctions:\n" + affine);
  folder.write("lib/more.yaml", R"(skerry: 1
import: [base.yaml]
models: {net: {path: net.onnx}}
functions:
  shifted: {in: [x], steps: {by: {op: constant, file: offsets.npy}, y: {expr: affine(x) + by}}, out: y}
  by_net: {in: [x], steps: {y: {op: probe, in: x, model: net}}, out: y})");
  const std::string head = "import: [lib/more.yaml, lib/base.yaml]\n";
  EXPECT_THAT(numbers(head + with_expr("shifted(affine(b, gain=1))")), ElementsAre(21, 42, 63));
  EXPECT_THAT(read(head + with_expr("shifted(b)")).files,
              AllOf(Contains(folder / "lib/base.yaml"), Contains(folder / "lib/offsets.npy")));
  EXPECT_EQ(read(head + with_expr("by_net(b)")).models.at(0)->path, folder / "lib/net.onnx");
  // An imported function goes on calling its own file's.
  EXPECT_THAT(numbers(head + with_functions("  out: {expr: shifted(b) + affine(b)}", "  affine: {in: [x], out: x}")),
              ElementsAre(31, 62, 93));
  EXPECT_EQ(run(read(with_expr("constant(file='lib/offsets.npy')")).graph).outputs()[0].tensor(),
            Tensor::of(DType::i32, {3}, {1, 2, 3}));
  EXPECT_THAT(refusal(with_expr("constant(file='none.npy')")), HasSubstr("cannot read " + folder / "none.npy"));
}

TEST_F(Imports, TheImporterAddsKeysToAModel) {
  folder.write("lib.yaml", R"(skerry: 1
models: {net: {input: {color: rgb, scale: 1/255}}, unused: {}}
functions: {by_net: {in: [x], params: {model: net}, steps: {y: {op: probe, in: x, model: model}}, out: y}})");
  const std::string file = "import: lib.yaml\n" + with_expr("by_net(a)");
  const Model model = read(file + "models: {net: {path: mine.onnx, input: {color: bgr}}}").models.at(0);
  EXPECT_EQ(model->path, folder / "mine.onnx");
  EXPECT_EQ(model->options.input, (Params{{"color", "bgr"}, {"scale", 1 / 255.0}}));
  EXPECT_EQ(read(file, {.settings = {"models.net.path=set.onnx"}}).models.at(0)->path, folder / "set.onnx");
  EXPECT_THAT(refusal(file, {.settings = {"models.nett.path=x"}}), HasSubstr("did you mean 'net'?"));
  EXPECT_THAT(refusal(file), StartsWith("lib.yaml:2: model 'net': it has no 'path'; put `net: {path: FILE}` under"));
  EXPECT_EQ(read("import: lib.yaml\nmodels: {own: {path: own.onnx}}\n" + with_expr("by_net(a, model=own)"))
                .models.at(0)
                ->path,
            folder / "own.onnx");
}

TEST_F(Imports, MistakesNameTheirOwnFile) {
  folder.write("one.yaml", "skerry: 1\nmodels: {net: {path: one.onnx}}\nfunctions:\n" + affine);
  folder.write("two.yaml", "skerry: 1\nfunctions:\n" + affine);
  folder.write("loop.yaml", "skerry: 1\n\nimport: [./p.yaml]");
  folder.write("bad.yaml", "skerry: 1\nfunctions:\n\t- x");
  folder.write("empty.yaml", "");
  const auto importing = [&](const std::string& head) { return refusal(head + "\n" + with_expr("affine(a)")); };
  EXPECT_THAT(importing("import: [one.yaml, two.yaml]"), HasSubstr("two.yaml have a function 'affine'; rename one"));
  EXPECT_THAT(importing("import: one.yaml\nmodels: {net: {path: p.onnx}}"), HasSubstr("has a model of this name too"));
  EXPECT_THAT(importing("import: loop.yaml"), StartsWith("loop.yaml:3: the imports form a cycle through './p.yaml'"));
  EXPECT_THAT(importing("import: [two.yaml, bad.yaml]"), StartsWith("bad.yaml:3: YAML allows no tab here"));
  EXPECT_THAT(importing("import: empty.yaml"), StartsWith("empty.yaml: it is empty"));
  EXPECT_THAT(importing("import: none.yaml"), AllOf(StartsWith("p.yaml:1: import '"), HasSubstr("cannot open it")));
  EXPECT_THAT(importing("import: none"), StartsWith("p.yaml:1: there is no recipe 'none'"));
  EXPECT_THAT(importing("import: http://127.0.0.1/x.yaml"), HasSubstr("is a URL; import a file on this machine"));
}

TEST_F(Imports, AFileIsReadOnceAndTheirNumberIsLimited) {
  const auto chain = [&](int files) {
    folder.write(fmt::format("{}.yaml", files), "skerry: 1\nfunctions:\n" + affine);
    for (int i = 1; i < files; ++i)
      folder.write(fmt::format("{}.yaml", i),
                   fmt::format("skerry: 1\nimport: [{}.yaml, {}.yaml]", i + 1, std::min(i + 2, files)));
    return "import: 1.yaml\n" + with_expr("affine(b)");
  };
  EXPECT_THAT(numbers(chain(256)), ElementsAre(20, 40, 60));
  EXPECT_THAT(refusal(chain(257)), HasSubstr("more imported files than the limit of 256"));
}

TEST_F(Imports, EveryRecipeCanBeImportedBesideTheOthersAndSaysWhatItIs) {
  std::string names;
  for (const Recipe& recipe : recipes()) {
    EXPECT_THAT(std::string(recipe.text), StartsWith("# ")) << recipe.name;
    names += std::string(recipe.name) + ", ";
  }
  EXPECT_THAT(numbers("import: [" + names + "]\n" + with_expr("b")), ElementsAre(10, 20, 30));
}

/// It sees 8x4 pixels, and gives columns of centre x, centre y and score, with the centres as fractions.
Model centre_finder(const std::string& /*path*/, ModelOptions options) {
  const Tensor centres = Tensor::of(DType::f32, {1, 3, 3}, {0.25, 0.28125, 0.75, 0.5, 0.5, 0.5, 0.9, 0.8, 0.3});
  return stub_model({.inputs = {{"x", Type::tensor(DType::f32, {1, 3, 4, 8})}},
                     .outputs = {{"y", centres.type()}},
                     .compute = [centres](std::span<const Tensor>) { return std::vector{centres}; }},
                    std::move(options));
}

TEST_F(Functions, DecodeForDetect) {
  const auto graph_of = [&](const std::string& keys) {
    const std::string path = folder.write("p.yaml", R"yaml(skerry: 1
inputs: [frame]
models: {net: {path: n, input: {color: rgb}, labels: [dot]}}
functions:
  dots:
    in: [raw]
    params: {size: null, score: null, iou: 0.5, reach: 1}
    steps:
      rows: {expr: "permute(raw[0], axes=[1, 0])"}
      kept: {expr: "rows[rows[:, 2] > score]"}
      centre: {expr: "kept[:, :2] * size"}
      boxes: {expr: "concat(centre - reach, centre + reach, kept[:, 2:], 0 * kept[:, 2:], axis=1)"}
    out: boxes
steps:
  out: {op: detect, in: frame, model: net, decoder: dots)yaml" +
                                                        keys + "}\noutputs: [out]");
    return pipeline_file::read(path, {}, {.model = centre_finder, .labels = read_labels}).graph;
  };
  const auto found = [&](const std::string& keys) {
    return compile(graph_of(keys), {.backends = {"opencv"}})({noise({}, {80, 40})}).outputs()[0].regions();
  };
  const std::vector<Region> usual = found("");
  ASSERT_EQ(usual.size(), 2);
  EXPECT_EQ(usual[0].box(), (Box{10, 10, 30, 30}));
  EXPECT_EQ(usual[0].label, "dot");
  EXPECT_EQ(usual[1].box(), (Box{50, 10, 70, 30}));
  EXPECT_EQ(found(", iou: 0.9").size(), 3);
  EXPECT_EQ(found(", score: 0.5, backend: opencv, island: net").size(), 1);
  EXPECT_EQ(found(", reach: 0.5")[0].box(), (Box{15, 15, 25, 25}));
  const std::vector<Region> within = found(", score: 0.5, regions: [[0, 0, 8, 4], [40, 20, 80, 40]]");
  ASSERT_EQ(within.size(), 2);
  EXPECT_EQ(within[1].box(), (Box{45, 25, 55, 35}));
  EXPECT_EQ(within[1].parent, 1);
}

}
}
