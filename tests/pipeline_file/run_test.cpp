// What a file's graph does when it is run, saved and stored.
#include "fixture.hpp"
#include "skerry/backend.hpp"
#include "skerry/bundle.hpp"

namespace skerry::test {
namespace {

using Running = PipelineFileTest;

TEST_F(Running, ErrorsHaveTheirStepLineAndSourceAsFields) {
  const auto expect_fields = [&](const std::exception_ptr& thrown, const std::string& source) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& error) {
      const auto& [step, file, line, from, column] = error.context();
      EXPECT_EQ(std::tie(step, file, line, from), std::tuple("out", folder / "p.yaml", 5, source));
      EXPECT_THAT(error.what(), ::testing::StartsWith(folder / "p.yaml:5: step 'out': "));
    }
  };
  const auto thrown_by = [](const std::function<void()>& action) -> std::exception_ptr {
    try {
      action();
    } catch (...) {
      return std::current_exception();
    }
    return std::make_exception_ptr(Error("nothing was thrown"));
  };
  const std::string soft = "  soft: {op: gaussian_blur, in: a, size: 3}\n";
  expect_fields(thrown_by([&] { read(with_steps(soft + "  out: {op: crop, in: soft, size: -1}")); }), "");

  const PipelineFile file = read(with_steps(soft + "  out: {op: crop, in: soft, size: 100}"));
  const Pipeline pipeline = compile(file.graph, {.backends = {"opencv"}});
  const Data small = noise({}, {8, 8});
  expect_fields(thrown_by([&] { pipeline({small, {}}); }), "");
  expect_fields(thrown_by([&] { pipeline.output_types(std::vector{small.type(), Type()}); }), "");
  const Result result = *pipeline.stream({Feed{source_of({small}), nullptr}}).pull();
  expect_fields(result.error, result.source);
  EXPECT_EQ(file.locate(result.error_message()), result.error_message());
}

TEST_F(Running, APreviousClosesACycleThatIsSavedAndStoredAsOne) {
  const PipelineFile file = read(with_steps(R"(
  out: {op: previous, in: total, initial: 10}
  late: {op: previous, in: a}
  total: {op: add, in: [out, late]})"));
  save_pipeline_file(file.graph, folder / "again.yaml");
  const std::vector<Graph> graphs{file.graph, read_path(folder / "again.yaml").graph,
                                  graph_from_bytes(graph_to_bytes(file.graph))};
  const auto number = [](double value) { return Tensor::of(DType::f32, {}, {value}); };
  for (const Graph& graph : graphs) {
    EXPECT_TRUE(graph == file.graph);
    std::vector<double> totals;
    for (const Result& result :
         compile(graph).stream({Feed{source_of({number(1), number(2), number(3), number(4)}), nullptr}}))
      totals.push_back(result["out"].tensor().numbers()[0]);
    EXPECT_EQ(totals, (std::vector<double>{10, 11, 12, 14}));
  }
  EXPECT_THAT(refusal(with_steps("  out: {op: previous, in: a, initial: more}\n  more: {op: pass, in: out}")),
              ::testing::HasSubstr("the steps form a cycle"));
}

TEST_F(Running, AUsersOpShadowsANewerBuiltInOneInFilesAndStoredGraphs) {
  const Graph built_in = read(with_steps("  out: {op: upcoming, in: a}")).graph;
  const std::vector<std::byte> stored = graph_to_bytes(built_in);
  define_op({.name = "upcoming", .infer = [](const Operation&) { return Type::region(); }});
  const Graph own = read(with_steps("  out: {op: upcoming, in: a}")).graph;
  const Data frame = noise({}, {2, 2});
  EXPECT_THAT(error_of([&] { compile(own)({frame, {}}); }), ::testing::HasSubstr("none of the backends"));
  define_kernel({"upcoming", [](const Operation&, Call& call) { call.outputs[0] = Region(); }});
  EXPECT_EQ(compile(graph_from_bytes(graph_to_bytes(own)))({frame, {}})["out"].kind(), Kind::region);
  save_pipeline_file(built_in, folder / "again.yaml");
  for (const Graph& graph : {built_in, graph_from_bytes(stored), read_path(folder / "again.yaml").graph})
    EXPECT_TRUE(compile(graph)({frame, {}})["out"] == frame);
}

}
}
