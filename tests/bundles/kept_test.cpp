// Files that earlier releases wrote. If one of these tests fails, a change has broken what users hold, and
// docs/architecture.md says what to do.
#include "core/machine.hpp"
#include "helpers.hpp"
#include "skerry/pipeline_file.hpp"

namespace skerry::test {
namespace {

namespace fs = std::filesystem;

struct Specimen {
  /// That of its pipeline file.
  std::string name;
  std::string target;
  Type input;
  void (*expect_right)(const Pipeline&);

  std::string path(int version) const { return fmt::format("{}/{}.plan{}.bundle", KEPT, name, version); }
};

void expect_right_in_a_stream(const Pipeline& pipeline) {
  const std::vector<Data> frames{noise(gray, {9, 12}, 1), noise(gray, {9, 12}, 2), noise(gray, {9, 12}, 3)};
  const Pipeline reference = compile(kept_graph("every_key"), {.backends = {"opencv"}});
  Stream wanted = reference.stream(std::vector<Feed>{{source_of(frames), source_of(frames)}});
  Stream got = pipeline.stream(std::vector<Feed>{{source_of(frames), source_of(frames)}});
  for (std::size_t frame = 0; frame < frames.size(); ++frame) {
    const Result right = wanted.pull().value();
    const Result result = got.pull().value();
    // Only a call waits for a slow branch.
    for (const std::string& name : right.names())
      EXPECT_TRUE(name == "slow" || difference(result[name], right[name]) < 0.05) << name << " of frame " << frame;
  }
  EXPECT_EQ(pipeline({frames[0], {}})["slow"], reference({frames[0], {}})["slow"]);
}

std::vector<Specimen> specimens() {
  return {{"every_kind", "cpu", Type::image(photo), expect_right_at_any_size},
          {"every_key", "opencl", Type::image(gray), expect_right_in_a_stream}};
}

TEST(Kept, BundlesOfEveryVersionStillRun) {
  for (const Specimen& specimen : specimens()) {
    ASSERT_TRUE(fs::exists(specimen.path(plan_version)))
        << "run test_bundles --gtest_also_run_disabled_tests --gtest_filter='*AddThisVersion'";
    for (int version = 1; version <= plan_version; ++version) {
      SCOPED_TRACE(specimen.path(version));
      const Pipeline pipeline = load(specimen.path(version));
      specimen.expect_right(pipeline);
      // This is all that is left of it once the plans have changed.
      specimen.expect_right(compile(pipeline.graph(), {.backends = {"opencv"}}));
    }
  }
}

TEST(Kept, DISABLED_AddThisVersion) {
  // Relative paths keep this machine's folders out of the files.
  const ScratchFolder folder;
  fs::copy(MODELS, folder / "");
  fs::current_path(folder / "");
  for (const Specimen& specimen : specimens()) {
    // A kept bundle is never replaced.
    const std::string path = specimen.path(plan_version);
    if (fs::exists(path)) continue;
    folder.write("p.yaml", read_bytes(KEPT "/" + specimen.name + ".yaml"));
    const Graph graph = load_pipeline_file("p.yaml").graph;
    const std::vector types(graph.inputs.size(), specimen.input);
    save_bundle(compile(graph, {.target = specimen.target}), std::array{types}, path);
    specimen.expect_right(load(path));
  }
}

}  // namespace
}  // namespace skerry::test
