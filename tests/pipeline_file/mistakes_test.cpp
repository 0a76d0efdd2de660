#include "fixture.hpp"
#include "io/pipeline_file/yaml.hpp"

namespace skerry::test {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;
using Mistakes = PipelineFileTest;

struct Case {
  std::string text;
  std::string start;
  std::string cure;
};

std::string with_model(const std::string& keys) {
  return "skerry: 1\ninputs: [a]\nmodels:\n  net:\n" + keys +
         "\nsteps:\n  out: {op: probe, in: a, model: net}\noutputs: [out]";
}

TEST_F(Mistakes, NameTheFileTheLineTheStepAndTheCure) {
  const std::string good = "  out: {op: pass, in: a}\n";
  const std::vector<Case> cases{
      {"", "p.yaml: ", "starts with 'skerry: 1'"},
      {"inputs: [a]\noutputs: [a]", "p.yaml:1: ", "add 'skerry: 1'"},
      {"skerry: 2\nnovelty: 1", "p.yaml:1: ", "newer Skerry"},
      {"skerry: 1\noutptus: [a]", "p.yaml:2: unknown key 'outptus'", "did you mean 'outputs'?"},
      {"skerry: 1\ninputs: [a]", "p.yaml: there are no outputs", "add 'outputs"},
      {"skerry: 1\ninputs: [frame]\noutputs: [fram]", "p.yaml:3: ", "did you mean 'frame'?"},
      {"skerry: 1\ninputs: [a, a]\noutputs: [a]", "p.yaml:2: ", "rename"},
      {"skerry: 1\nsteps:\n  - op: pass", "p.yaml:2: 'steps' takes", "NAME: ..."},
      {"skerry: 1\nsteps:\n\tout: {}", "p.yaml:3: ", "indent with spaces"},
      {"skerry: 1\ninputs: [a\noutputs: [a]", "p.yaml:3: bad YAML", "from line 2"},
      {"skerry: 1\ninputs: \"a\noutputs: [a]", "p.yaml:3: bad YAML", "quotes"},
      {"skerry: 1\n# caf\xe9 noir\n", "p.yaml:2: ", "UTF-8"},
      {"skerry:\u00a01\ninputs: [a]", "p.yaml:2: bad YAML", "no-break space on line 1"},
      {"skerry: 1\n---\nskerry: 1", "p.yaml:3: a second document", "remove"},
      {"skerry: 1\ninputs: &x [*x]", "p.yaml:2: the alias *x", "before it"},
      {with_steps("  out: {op: prboe, in: a}"), "p.yaml:4: step 'out': ", "did you mean 'probe'?"},
      {with_steps("  out: {in: a}"), "p.yaml:4: step 'out': it has no 'op'", "skerry ops"},
      {with_steps("  out: {op: input}"), "p.yaml:4: step 'out': ", "Skerry's own"},
      {with_steps("  out:\n    op: probe\n    in: a\n    gian: 2"), "p.yaml:7: step 'out': ", "did you mean 'gain'?"},
      {with_steps("  out:\n    op: probe\n    in: a\n    way: liner"), "p.yaml:7: step 'out': ", "mean 'linear'?"},
      {with_steps("  out: {op: probe, in: a, gain:2}"), "p.yaml:4: step 'out': ", "space after the colon"},
      {with_steps("  out: {op: probe, in: a, gain: \"0,5\"}"), "p.yaml:4: step 'out': key 'gain'", "0.5"},
      {with_steps("  out: {op: probe, in: a, gain: 1/0}"), "p.yaml:4: step 'out': key 'gain'", "a number"},
      {with_steps("  out: {op: probe, in: a, gain: [1]}"), "p.yaml:4: step 'out': key 'gain'", "a number"},
      {with_steps("  out: {op: probe, in: a, count: 10}"), "p.yaml:4: step 'out': 'count'", "at most 9"},
      {with_steps("  out: {op: probe, in: a, flag: 2}"), "p.yaml:4: step 'out': key 'flag'", "true or false"},
      {with_steps("  out: {op: probe, in: a, means: {r: 1}}"), "p.yaml:4: step 'out': key 'means'", "a number"},
      {with_steps("  out: {op: probe, in: a, kernel: [[1, 2], [3]]}"), "p.yaml:4: step 'out': ", "a list of 2"},
      {with_steps("  out: {op: probe, in: a, model: net}"), "p.yaml:4: step 'out': ", "under 'models'"},
      {with_steps("  out: {op: pass}"), "p.yaml:4: step 'out': pass: 'in' is missing", "give it"},
      {with_steps("  out: {op: pass, in: [a, b]}"), "p.yaml:4: step 'out': ", "takes 1 value, not 2"},
      {with_steps("  out: {op: pass, in: {x: a}}"), "p.yaml:4: step 'out': ", "a name or a list"},
      {with_steps("  out: {op: pass, in: blurd.x}\n  blurred: {op: pass, in: a}"), "p.yaml:4: step 'out': ", "blurred"},
      {with_steps("  out: {op: pass, in: 1}\n  1: {op: pass, in: a}"), "p.yaml:4: step 'out': ", "write \"1\""},
      {with_steps("  out: {op: pass, in: a, in: b}"), "p.yaml:4: duplicate key 'in'", "remove"},
      {with_steps(good + good), "p.yaml:5: duplicate key 'out', first on line 4", "rename"},
      {with_steps(good + "  a: {op: pass, in: b}"), "p.yaml:5: ", "already an input"},
      {with_steps(good + "  idle: {op: probe, in: a, gian: 2}"), "p.yaml:5: step 'idle': ", "did you mean 'gain'?"},
      {with_steps(good + "  idle: {op: pass, in: [a, b]}"), "p.yaml:5: step 'idle': ", "not 2"},
      {with_steps(good + "  idle: {op: pass, in: idle}"), "p.yaml:5: step 'idle': ", "'idle' reads 'idle'"},
      {with_steps("  out: {op: pass, in: x}\n  x: {op: pass, in: y}\n  y: {op: pass, in: z}\n  z: {op: pass, in: x}"),
       "p.yaml:5: step 'x': ", "'x' reads 'y', which reads 'z', which reads 'x'"},
      {with_model("    engine: openvino"), "p.yaml:4: model 'net': it has no 'path'", "hf://"},
      {with_model("    batch: 2\n    path: broken.onnx"), "p.yaml:6: model 'net': cannot read", "broken.onnx"},
      {with_model("    path: x\n    labels: none.txt"), "p.yaml:6: model 'net': ", "none.txt"},
      {with_model("    path: x\n    mode: asnyc"), "p.yaml:6: model 'net': ", "did you mean 'async'?"},
      {with_model("    path: x\n    input: {colour: rgb}"), "p.yaml:6: model 'net': ", "did you mean 'color'?"},
      {with_model("    path: x\n  idle:\n    path: y\n    bacth: 2"), "p.yaml:8: model 'idle': ", "mean 'batch'?"},
  };
  for (const Case& c : cases) EXPECT_THAT(refusal(c.text), AllOf(StartsWith(c.start), HasSubstr(c.cure))) << c.text;
}

TEST_F(Mistakes, InASettingNameTheSetting) {
  const std::vector<Case> cases{
      {"steps.out.gain", "write KEY.PATH=VALUE"},
      {"steps.otu.gain=1", "did you mean 'out'?"},
      {"steps.out.gian=1", "did you mean 'gain'?"},
      {"steps.out.gain=[1", "bad YAML"},
      {"steps.out.count=0", "at least 1"},
      {"outputs.1=a", "from 0"},
      {"skerry.x=1", "has no key"},
  };
  for (const Case& c : cases)
    EXPECT_THAT(refusal(with_steps("  out: {op: probe, in: a}"), {.settings = {"steps.out.flag=on", c.text}}),
                AllOf(StartsWith("p.yaml, setting " + c.text + ": "), HasSubstr(c.start)));
}

TEST_F(Mistakes, AMissingFileOrAFolderIsNamed) {
  EXPECT_THAT(error_of([&] { read_path(folder / "none.yaml"); }), HasSubstr("none.yaml: cannot open it: No such file"));
  EXPECT_THAT(error_of([&] { read_path(folder / ""); }), HasSubstr("Is a directory"));
}

TEST_F(Mistakes, InputPastALimitIsRefused) {
  EXPECT_THAT(error_of([&] { read_path("/dev/zero"); }), HasSubstr("the limit of 64 MiB"));
  EXPECT_THAT(refusal(std::string(1'000'000, '[')), HasSubstr("deeper than the limit of 32"));

  std::string nested = "a0: &a0 x\n";
  std::string doubling = "a0: &a0 " + std::string(100'000, 'x') + "\n";
  for (int i = 1; i < 50; ++i) {
    const std::string start = "a" + std::to_string(i) + ": &a" + std::to_string(i) + " [";
    const std::string alias = "*a" + std::to_string(i - 1);
    nested.append(start).append(alias).append("]\n");
    doubling.append(start).append(alias).append(", ").append(alias).append("]\n");
  }
  EXPECT_THAT(refusal(nested), HasSubstr("deeper than the limit of 32"));
  EXPECT_THAT(refusal(doubling), HasSubstr("more values than the limit"));
}

}
}
