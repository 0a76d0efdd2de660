// The everyday jobs under examples/, run as their comments say.
#include <cmath>

#include "job_test.hpp"
#include "support/turned_copy.hpp"

namespace skerry::test {
namespace {

using Examples = JobTest;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

constexpr std::array red{255, 0, 0};
constexpr std::array green{0, 255, 0};
constexpr std::array blue{0, 0, 255};

/// A command that films a red figure of 30x60, at 10 frames a second. `x` is an expression of the time t.
std::string film(const std::string& name, int seconds, const std::string& x) {
  return "ffmpeg -v error -f lavfi -i 'color=black:320x240:10[ground];color=red:30x60:10[figure];[ground][figure]"
         "overlay=y=150:x=" +
         x + "' -t " + std::to_string(seconds) + " -qp 0 " + name + " && ";
}

TEST_F(Examples, CountPeopleOnTwoCameras) {
  bring("count_people", {{"yolo11n.onnx", "people.onnx"}});
  // At the door one walks in from the left, and after a pause another. In the yard one walks to the left.
  const std::string command = "skerry run count_people.yaml --sources cameras.yaml ";
  const Outcome run = shell(film("door.mp4", 10, R"(20+80*mod(t\,6))") + film("yard.mp4", 4, "280-80*t") + command +
                            "--results - --save 'visits=seen/{source}/{id}.jpg' --save 'picture={source}_counted.mp4'");
  ASSERT_THAT(run, Ends(0, "140 frames"));
  std::map<std::string, std::vector<std::string>> crossed;
  std::map<std::string, std::vector<double>> seconds_inside;
  for (const Json& line : run.lines()) {
    for (const Json& event : line["outputs"]["crossed"])
      crossed[line["source"]].push_back(
          Json::array({line["frame"], event["region"]["id"], event["line"], event["direction"], event["count"]})
              .dump());
    for (const Json& event : line["outputs"]["visits"])
      if (event["event"] == "end") seconds_inside[line["source"]].push_back(event["zones"]["zone"]);
  }
  EXPECT_THAT(crossed["door"], ElementsAre("[17,1,0,1,1]", "[77,2,0,1,2]"));
  EXPECT_THAT(crossed["yard"], ElementsAre("[10,1,1,-1,1]", "[25,1,0,-1,1]"));
  EXPECT_THAT(seconds_inside["door"], ElementsAre(DoubleNear(1.6, 0.15), DoubleNear(1.6, 0.15)));
  EXPECT_THAT(seconds_inside["yard"], ElementsAre(DoubleNear(1.3, 0.15)));
  EXPECT_EQ(shell("find seen -type f | sort").out, "seen/door/1.jpg\nseen/door/2.jpg\nseen/yard/1.jpg\n");
  EXPECT_EQ(read("seen/door/2.jpg").image().size(), (Size{30, 60}));

  // Two detections a second give the same totals.
  const auto totals = [&](const std::string& every) {
    return shell(command + "--set steps.found.every=" + every + " --results people.csv --summary totals.csv && " +
                 "grep -c ,crossed, people.csv && grep ,crossed, totals.csv")
        .out;
  };
  EXPECT_THAT(totals("1"), testing::StartsWith("4\ndoor,"));
  EXPECT_EQ(totals("5"), totals("1"));

  const std::string crops = command +
                            "--set 'steps.crops={op: crop_each, in: frame, regions: people}' "
                            "--save 'crops=x/{source}/{id}.png' ";
  EXPECT_THAT(shell(crops + "--set 'outputs=[crops]'"), Ends(2, "add 'people' to the outputs"));
  // A track's first picture stays.
  EXPECT_THAT(shell(crops + "--set 'outputs=[crops, people]' && test $(ls x/*/* | wc -l) = 3"), Ends(0, "140 frames"));
}

TEST_F(Examples, ReadPlatesAndLeadBackToTheirVehicles) {
  bring("read_plates", {{"yolo11n.onnx", "vehicles.onnx"},
                        {"plate_corners.onnx", "corners.onnx"},
                        {"text_reader.onnx", "stripes.onnx"}});
  folder.write("dictionary.txt", "A\r\nB\r\n7\r\n\u00d6\r\n");
  std::vector<Patch> patches{{{20, 100, 300, 400}, red}, {{340, 200, 620, 460}, green}};
  const auto add_plate = [&](float x, float y, const std::vector<int>& classes) {
    for (const int k : classes) {
      patches.push_back({{x, y, x + 20, y + 40}, {0, 25 * k, 255}});
      x += 20;
    }
  };
  add_plate(60, 320, {1, 1, 0, 1, 2, 0, 3, 3});
  add_plate(400, 380, {0, 4, 3, 3, 0, 3, 2, 0});
  paint("road.png", {640, 480}, patches);
  const Outcome run = shell("skerry run read_plates.yaml road.png --results - --save picture=o.png");
  ASSERT_THAT(run, Ends(0, "1 frame"));
  const Json outputs = run.lines().at(0)["outputs"];
  std::vector<std::pair<std::string, std::string>> read;
  for (const Json& text : outputs["texts"]) {
    read.emplace_back(outputs["vehicles"].at(text["parent"].get<int>())["label"], text["label"]);
    EXPECT_GT(text["score"], 0.9);
  }
  EXPECT_THAT(read, UnorderedElementsAre(testing::Pair("truck", "AAB7"), testing::Pair("car", "\u00d677B")));

  // In two seconds of video each plate is read four times, and every frame has both texts.
  const Outcome video = shell(
      "ffmpeg -v error -loop 1 -r 10 -i road.png -frames:v 20 -c:v ffv1 road.mkv && "
      "skerry run read_plates.yaml road.mkv --results - --set 'outputs=[characters, texts]'");
  ASSERT_THAT(video, Ends(0, "20 frames"));
  std::size_t readings = 0;
  for (const Json& line : video.lines()) {
    readings += line["outputs"]["characters"].size();
    ASSERT_EQ(line["outputs"]["texts"].size(), 2);
    for (const Json& text : line["outputs"]["texts"]) EXPECT_EQ(text["label"], read.at(text["parent"]).second);
  }
  EXPECT_EQ(readings, 8);
}

TEST_F(Examples, BlurAFaceThatTheDetectorMissesForAWhile) {
  bring("blur_faces", {{"yunet.onnx", "people.onnx"}});
  // A finely striped face moves along. Until frame 8, and on frames 22 to 24, it is gray, which the detector does not
  // see.
  const Outcome run = shell(
      "ffmpeg -v error -f lavfi -i 'color=black:320x240:10[ground];color=red:40x40:10,drawgrid=t=2:w=4:h=40:"
      "c=black,hue=s=0:enable=lte(n\\,8)+between(n\\,22\\,24)[face];[ground][face]overlay=y=100:x=20+60*t' -f lavfi -i "
      "sine "
      "-t 3 -qp 0 flat.mp4 && ffmpeg -v error " +
      turned_copy("flat.mp4", 90) +
      " phone.mp4 && "
      "skerry run blur_faces.yaml phone.mp4 --set steps.found.decoder= --set models.finder.input= --results - "
      "--set 'outputs=[found, check, frame, blurred]' --save blurred=private.mp4 --save blurred=after.npy "
      "--save frame=before.npy");
  ASSERT_THAT(run, Ends(0, "30 frames"));
  EXPECT_EQ(shell("ffprobe -v error -show_entries stream=codec_type,width,height:stream_side_data=rotation "
                  "-of csv=p=0 private.mp4")
                .out,
            "video,240,320\naudio\n");
  // The greatest step between rows, as the upright picture has its stripes.
  const auto contrast = [](const Tensor& frames, int frame) {
    const Tensor picture = frames.slice(frame, 1);
    const std::span<const std::uint8_t> bytes = picture.values<std::uint8_t>();
    constexpr std::size_t row = 240 * 3;
    int greatest = 0;
    for (std::size_t i = row; i < bytes.size(); ++i) greatest = std::max(greatest, std::abs(bytes[i] - bytes[i - row]));
    return greatest;
  };
  const Tensor before = read("before.npy").tensor();
  const Tensor after = read("after.npy").tensor();
  const std::vector<Json> lines = run.lines();
  for (const int frame : {0, 4, 8, 9, 21, 22, 24, 25, 29}) {
    EXPECT_EQ(lines[frame]["outputs"]["found"].empty(), frame <= 8 || (frame >= 22 && frame <= 24)) << frame;
    EXPECT_LT(4 * contrast(after, frame), contrast(before, frame)) << frame;
  }
  std::vector<double> stretches;
  for (const Json& line : lines)
    for (const Json& stretch : line["outputs"]["check"])
      stretches.insert(stretches.end(), {stretch["start"], stretch["end"]});
  EXPECT_THAT(stretches, testing::Pointwise(DoubleNear(1e-6), {0.0, 0.8, 2.2, 2.4}));
}

TEST_F(Examples, FindSmallObjectsOnceEach) {
  bring("find_small_objects", {{"yolo11n.onnx", "people.onnx"}});
  // One is in four tiles, one is longer than any tile, and one is in the last corner.
  paint("aerial.png", {1664, 1152},
        {{{560, 560, 570, 574}, red}, {{300, 100, 1400, 140}, green}, {{1656, 1144, 1664, 1152}, blue}});
  const Outcome run =
      shell("skerry run find_small_objects.yaml aerial.png --results - --set 'outputs=[found, objects]'");
  ASSERT_THAT(run, Ends(0, "1 frame"));
  const Json outputs = run.lines().at(0)["outputs"];
  EXPECT_EQ(outputs["found"].size(), 4 + 3 + 1);
  std::map<std::string, Json> boxes;
  for (const Json& object : outputs["objects"]) boxes[object["label"]] = object["box"];
  EXPECT_EQ(outputs["objects"].size(), 3);
  EXPECT_THAT(boxes["person"], is_about({560, 560, 570, 574}, 0.01));
  EXPECT_THAT(boxes["child's kite"], is_about({300, 100, 1400, 140}, 0.01));
  EXPECT_THAT(boxes["dog"], is_about({1656, 1144, 1664, 1152}, 0.01));
  EXPECT_THAT(shell("skerry explain find_small_objects.yaml aerial.png").out, HasSubstr("batches of up to 4"));
}

TEST_F(Examples, AlignAFaceThatLiesOnItsSide) {
  bring("align_faces", {{"yunet.onnx", "face.onnx"}, {"arcface.onnx", "quarters_112.onnx"}});
  // The face's own top left quarter is red, its top right green, and its bottom left blue.
  paint("face.png", {640, 640},
        {{{144, 50, 200, 106}, red}, {{144, 106, 200, 162}, green}, {{88, 50, 144, 106}, blue}});
  const Outcome run = shell("skerry run align_faces.yaml face.png --results - --set steps.faces.decoder=");
  ASSERT_THAT(run, Ends(0, "1 frame"));
  const double v = 1 / std::sqrt(12);
  EXPECT_THAT(run.lines().at(0)["outputs"]["vectors"].at(0),
              is_about({v, -v, -v, -v, -v, v, -v, -v, -v, -v, v, -v}, 1e-3));
}

}
}
