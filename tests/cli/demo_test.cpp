#include "program.hpp"

namespace skerry::test {
namespace {

using Demo = ProgramTest;

const std::string pipeline = R"("$root"/examples/face_mesh/face_mesh.yaml clip.mp4 )";
constexpr std::size_t nose = 1;

double distance(const Json& a, const Json& b) {
  return std::hypot(a[0].get<double>() - b[0].get<double>(), a[1].get<double>() - b[1].get<double>());
}

TEST_F(Demo, FitsAMeshToTheClipAsTheCppExampleAndTheReferenceBackendDo) {
  const Outcome fused = shell("skerry run " + pipeline + "--results - --save picture=o.mp4");
  ASSERT_THAT(fused, Ends(0, "120 frames"));
  EXPECT_EQ(frames_in("o.mp4"), 120);
  const std::vector<Json> lines = fused.lines();
  std::istringstream example(shell(R"("$example" "$root"/.deps/demo clip.mp4 cpp.mp4 | tr -dc '0-9. \n')").out);
  for (const Json& line : lines) {
    ASSERT_EQ(line["outputs"]["mesh"].size(), 1U) << "frame " << line["frame"];
    const Json& points = line["outputs"]["mesh"][0]["points"];
    ASSERT_EQ(points.size(), 468U);
    // The two models find the nose independently.
    EXPECT_LT(distance(points[nose], line["outputs"]["faces"][0]["points"][2]), 8) << "frame " << line["frame"];
    std::array<double, 3> printed{};
    example >> printed[0] >> printed[1] >> printed[2];
    EXPECT_LT(distance(points[nose], {printed[1], printed[2]}), 0.1) << "frame " << line["frame"];
  }
  EXPECT_EQ(frames_in("cpp.mp4"), 120);

  const std::vector<Json> plain = shell("skerry run " + pipeline + "--results - --frames 5 --backends opencv").lines();
  ASSERT_EQ(plain.size(), 5U);
  for (std::size_t i = 0; i < plain.size(); ++i)
    EXPECT_LT(distance(plain[i]["outputs"]["mesh"][0]["points"][nose], lines[i]["outputs"]["mesh"][0]["points"][nose]),
              0.5);
}

TEST_F(Demo, PreparesBothModelsInputsOnHalide) {
  const Json plan = Json::parse(shell("skerry explain " + pipeline + "--format json").out);
  std::map<std::string, int> islands;
  for (const Json& island : plan["islands"]) ++islands[island["backend"]];
  EXPECT_GE(islands["halide"], 2);
  EXPECT_EQ(islands["openvino"], 2);
}

}
}
