#include "program.hpp"

namespace skerry::test {
namespace {

using Demo = ProgramTest;

const std::string pipeline = R"("$root"/examples/face_mesh/face_mesh.yaml clip.mp4 )";
const std::string tracking = R"(skerry run "$root"/examples/face_mesh/tracking.yaml --results - )";
constexpr std::size_t nose = 1;

double distance(const Json& a, const Json& b) {
  return std::hypot(a[0].get<double>() - b[0].get<double>(), a[1].get<double>() - b[1].get<double>());
}

/// A letter for each frame: whether the detector ran (D) or not (-), and in lower case or as a dot if there is no mesh.
std::string searches_in(const std::vector<Json>& lines) {
  std::string letters;
  for (const Json& line : lines) {
    const std::string_view choice = line["outputs"]["faces"].is_null() ? "-." : "Dd";
    letters += choice[line["outputs"]["mesh"].empty() ? 1 : 0];
  }
  return letters;
}

/// The mean distance between two frames' meshes, as a share of the face's width, once `other` is moved to the right.
double mesh_error(const Json& line, const Json& other, double shift = 0) {
  const Json& points = line["outputs"]["mesh"].at(0)["points"];
  const Json& others = other["outputs"]["mesh"].at(0)["points"];
  double sum = 0;
  for (std::size_t i = 0; i < points.size(); ++i)
    sum += distance(points[i], {others[i][0].get<double>() + shift, others[i][1]});
  return sum / static_cast<double>(points.size()) / distance(points[234], points[454]);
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

TEST_F(Demo, TheTrackingMeshDetectsOnceAndStaysOnTheFace) {
  const Outcome tracked = shell(tracking + "clip.mp4 --stats s.json");
  ASSERT_THAT(tracked, Ends(0, "120 frames"));
  const std::vector<Json> lines = tracked.lines();
  ASSERT_EQ(searches_in(lines), "D" + std::string(119, '-'));
  const Json stats = Json::parse(contents("s.json"));
  std::map<std::string, int> runs;
  for (const Json& island : stats["islands"]) runs[island["name"]] = island["runs"];
  EXPECT_EQ(runs["blazeface"], 1);
  EXPECT_EQ(runs["landmarks"], 120);

  const std::vector<Json> searched = shell("skerry run " + pipeline + "--results -").lines();
  for (std::size_t i = 0; i < lines.size(); ++i) EXPECT_LT(mesh_error(lines[i], searched.at(i)), 0.05) << "frame " << i;
}

TEST_F(Demo, TheTrackingMeshSearchesWhileTheFaceIsAwayAndFindsItElsewhere) {
  // The face leaves the picture on frame 20, and is back on frame 30, by more than its width to the right.
  const Outcome tracked = shell(
      "ffmpeg -v error -i clip.mp4 -frames:v 50 -c:v ffv1 "
      "-vf \"pad=800:144:300:0,crop=256:144:'if(lt(n,20),300,if(lt(n,30),0,220))':0\" away.mkv && " +
      tracking + "away.mkv");
  ASSERT_THAT(tracked, Ends(0, "50 frames"));
  const std::vector<Json> lines = tracked.lines();
  // Frame 20 still looks where the face was, and so learns that it is lost.
  ASSERT_EQ(searches_in(lines), "D" + std::string(19, '-') + "." + std::string(9, 'd') + "D" + std::string(19, '-'));

  const std::vector<Json> unbroken = shell(tracking + "clip.mp4 --frames 50").lines();
  for (std::size_t i = 31; i < lines.size(); ++i)
    EXPECT_LT(mesh_error(lines[i], unbroken.at(i), 80), 0.05) << "frame " << i;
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
