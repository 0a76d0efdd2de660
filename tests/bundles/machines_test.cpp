// One wide pipeline, as code for each machine and as the bundles of earlier releases, against the reference backend.
#include "core/machine.hpp"
#include "helpers.hpp"
#include "skerry/pipeline_file.hpp"

namespace skerry::test {
namespace {

/// That of a JPEG file.
const PixelFormat photo{.color = Color::i420, .range = YuvRange::full};

Graph every_kind() {
  return load_pipeline_file(KEPT "/every_kind.yaml", {.settings = {"models.finder.path=" + model_path("boxes"),
                                                                   "models.means.path=" + model_path("means"),
                                                                   "models.copier.path=" + model_path("identity")}})
      .graph;
}

void expect_right_at_any_size(const Pipeline& pipeline) {
  const Pipeline reference = compile(every_kind(), {.backends = {"opencv"}});
  const std::map<std::string, double> bounds{{"pictures", 0}, {"peak", 0}, {"mask", 1}};
  for (const Size size : {Size{1, 1}, {5, 3}, {64, 48}, {131, 67}, {403, 301}}) {
    const Result wanted = reference({noise(photo, size)});
    const Result got = pipeline({noise(photo, size)});
    ASSERT_EQ(got.names(), wanted.names());
    EXPECT_FALSE(size.width > 5 && got["marks"].regions().empty());
    for (const std::string& name : wanted.names())
      EXPECT_LE(difference(got[name], wanted[name]), bounds.contains(name) ? bounds.at(name) : 0.05)
          << name << " at a width of " << size.width;
  }
}

/// Calls `edit` for each fused island, with its code by machine.
std::string with_code(const std::string& bundle, const std::function<void(Json& step, Json& code)>& edit) {
  return rewritten(bundle, [&](Json& content) {
    content["arch"] = own_arch();
    for (Json& plan : content["plans"])
      for (std::size_t i = 0; i < plan["code"].size(); ++i)
        if (!plan["code"][i].empty()) edit(plan["plan"]["steps"][i], plan["code"][i]);
  });
}

TEST(Machines, EachLevelOfX86HasCodeOfItsOwnAndTheBestIsChosen) {
  const ScratchFolder folder;
  const std::string bundle = bundled(compile(every_kind()), Type::image(photo), folder / "b", "x86-64");
  with_code(bundle, [](Json&, Json& code) {
    EXPECT_EQ((std::set<int>{code.at("x86-64-v4"), code.at("x86-64-v3"), code.at("x86-64")}.size()), 3U);
  });

  const Variable no_linker = without_linker();
  std::vector<std::string> better;
  for (const Machine& machine : machines()) {
    if (!machine.runs_here) continue;
    SCOPED_TRACE(machine.name);
    const Pipeline pipeline = load(with_code(bundle, [&](Json&, Json& code) {
      for (const std::string& name : better) code.erase(name);
    }));
    better.emplace_back(machine.name);
    EXPECT_THAT(pipeline.explain(std::array{Type::image(photo, {64, 48})}),
                HasSubstr("code for " + better.back() + "\n"));
    expect_right_at_any_size(pipeline);
  }
  EXPECT_FALSE(better.empty());
}

TEST(Machines, Arm64IsRefusedHereAndItsKernelsAreRightUnderAnEmulator) {
  const ScratchFolder folder;
  const std::string bundle = bundled(compile(every_kind()), Type::image(photo), folder / "b", "arm64");
  EXPECT_THAT(error_of([&] { load(bundle); }), HasSubstr("built for arm64 machines, and this one is x86-64"));

  int islands = 0;
  expect_right_at_any_size(load(with_code(bundle, [&](Json& step, Json& code) {
    step["backend"] = "emulated";
    code = {{"x86-64", code.at("arm64")}};
    ++islands;
  })));
  EXPECT_GE(islands, 4);
}

// If this fails, a change has broken bundles that users hold. docs/bundles.md says what to do.
TEST(Kept, BundlesOfEveryVersionStillRun) {
  bool has_current = false;
  for (const auto& file : std::filesystem::directory_iterator(KEPT)) {
    if (file.path().extension() != ".bundle") continue;
    SCOPED_TRACE(file.path());
    const store::Archive archive(store::Storage::open(file.path()), "bundle");
    has_current |= archive.content().at("plan_version") == plan_version;
    expect_right_at_any_size(load(file.path()));
  }
  EXPECT_TRUE(has_current) << "run test_bundles --gtest_also_run_disabled_tests --gtest_filter='*AddThisVersion'";
}

TEST(Kept, DISABLED_AddThisVersion) {
  const std::string path = fmt::format("{}/plan{}.bundle", KEPT, plan_version);
  ASSERT_FALSE(std::filesystem::exists(path)) << "a kept bundle is never replaced";
  // Relative paths keep this machine's folders out of the file.
  const ScratchFolder folder;
  for (const char* name : {"boxes.onnx", "means.onnx", "identity.onnx"})
    folder.write(name, read_bytes(model_path(name)));
  folder.write("p.yaml", read_bytes(KEPT "/every_kind.yaml"));
  std::filesystem::current_path(folder / "");
  expect_right_at_any_size(load(bundled(compile(load_pipeline_file("p.yaml").graph), Type::image(photo), path)));
}

}  // namespace
}  // namespace skerry::test
