// One wide pipeline, as code for each machine, against the reference backend.
#include "core/machine.hpp"
#include "helpers.hpp"
#include "platform/processor.hpp"

namespace skerry::test {
namespace {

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
  const std::string bundle = bundled(compile(kept_graph("every_kind")), Type::image(photo), folder / "b", "x86-64");
  with_code(bundle, [](Json&, Json& code) {
    EXPECT_EQ((std::set<int>{code.at("x86-64-v4"), code.at("x86-64-v3"), code.at("x86-64")}.size()), 3U);
  });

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
    EXPECT_FALSE(generates_code([&] { expect_right_at_any_size(pipeline); }));
  }
  EXPECT_FALSE(better.empty());
}

TEST(Machines, Arm64IsRefusedHereAndItsKernelsAreRightUnderAnEmulator) {
  const ScratchFolder folder;
  const std::string bundle = bundled(compile(kept_graph("every_kind")), Type::image(photo), folder / "b", "arm64");
  EXPECT_THAT(error_of([&] { load(bundle); }), HasSubstr("built for arm64 machines, and this one is x86-64"));

  int islands = 0;
  expect_right_at_any_size(load(with_code(bundle, [&](Json& step, Json& code) {
    step["backend"] = "emulated";
    code = {{"x86-64", code.at("arm64")}};
    ++islands;
  })));
  EXPECT_GE(islands, 4);
}

}  // namespace
}  // namespace skerry::test
