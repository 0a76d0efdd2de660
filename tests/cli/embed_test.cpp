// The example embed_photos: lists, the index, and going on after a kill.
#include <cmath>
#include <random>

#include "job_test.hpp"

namespace skerry::test {
namespace {

using testing::ElementsAre;

const std::string embed = "skerry run embed_photos.yaml --save vector=v.npy --results index.jsonl --omit vector ";

class Embed : public JobTest {
 protected:
  void SetUp() override {
    JobTest::SetUp();
    bring("embed_photos", {{"resnet18.onnx", "quarters_224.onnx"}});
    for (int i = 0; i < 8; ++i) add_photo((i < 4 ? "a/deep/" : "b/") + std::to_string(i) + ".png", 30 * i);
    folder.write("photos/b/5.png", "broken");
  }

  void add_photo(const std::string& name, int red) const {
    paint("photos/" + name, {40 + red, 50}, {{{0, 0, 40.0F + static_cast<float>(red), 50}, {red, 200, 10}}});
  }
  std::vector<std::string> sources() const {
    std::vector<std::string> names;
    for (const Json& line : lines_of("index.jsonl")) names.push_back(line["source"]);
    return names;
  }
};

TEST_F(Embed, KeepsRowsAndLinesTogetherPastABrokenPhoto) {
  ASSERT_THAT(shell(embed + "photos"), Ends(1, "b/5.png"));
  const std::vector<Json> index = lines_of("index.jsonl");
  const Tensor vectors = read("v.npy").tensor();
  ASSERT_EQ(vectors.shape(), (Shape{8, 12}));
  ASSERT_EQ(index.size(), 8);
  EXPECT_TRUE(index[5].contains("error"));
  EXPECT_TRUE(std::isnan(vectors.slice(5, 1).numbers()[0]));
  for (const int row : {0, 4, 6, 7}) {
    EXPECT_THAT(index[row]["source"].get<std::string>(), testing::EndsWith(std::to_string(row) + ".png"));
    EXPECT_EQ(index[row]["outputs"], Json::object());
    const double r = ((30.0 * row / 255) - 0.485) / 0.229;
    const double length = 2 * std::hypot(r, ((200.0 / 255) - 0.456) / 0.224, ((10.0 / 255) - 0.406) / 0.225);
    EXPECT_NEAR(vectors.slice(row, 1).numbers()[0], r / length, 1e-3);
  }
  EXPECT_THAT(shell(embed + "photos --omit vectr"), Ends(2, "did you mean 'vector'"));
}

TEST_F(Embed, TakesAListAsWindowsSavesIt) {
  folder.write("photos/list.txt",
               "\xef\xbb\xbf"
               "b/7.png\r\n\r\ngone.png\r\n" +
                   folder / "photos/b/4.png" + "\r\nb/7.png");
  ASSERT_THAT(shell(embed + "photos/list.txt"), Ends(1, "photos/gone.png: there is no such file"));
  EXPECT_THAT(sources(), ElementsAre("b/7.png", "gone.png", folder / "photos/b/4.png", "b/7.png"));
  const Tensor vectors = read("v.npy").tensor();
  EXPECT_EQ(vectors.slice(0, 1), vectors.slice(3, 1));
  EXPECT_THAT(shell("cp photos/list.txt . && sed -i 4d list.txt && " + embed + "list.txt"),
              Ends(1, "relative to the list's folder"));
  EXPECT_THAT(shell("run p.yaml photos/list.txt --save 'picture=photos/{source}.png'"), Ends(2, "it is an input"));
}

TEST_F(Embed, GoesOnFromAnyPointAtWhichAKillLeftTheFiles) {
  shell(embed + "photos");
  const std::string rows = contents("v.npy");
  const std::string lines = contents("index.jsonl");
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int round = 0; round < 8; ++round) {
    shell("rm v.npy index.jsonl");
    folder.write("v.npy.partial", rows.substr(0, round == 0 ? 100 : 320 + (random() % (rows.size() - 319))));
    folder.write("index.jsonl.partial", lines.substr(0, round == 1 ? lines.size() : random() % lines.size()));
    shell(embed + "photos --resume");
    EXPECT_EQ(contents("v.npy"), rows) << round;
    EXPECT_EQ(contents("index.jsonl"), lines) << round;
    EXPECT_FALSE(exists("v.npy.partial") || exists("index.jsonl.partial"));
  }
}

TEST_F(Embed, GoesOnAfterAKillButNotBesideTheRun) {
  const std::string slow = "\"$program\"" + embed.substr(6) +
                           R"(photos --plugin "$plugin" --threads 1 )"
                           "--set 'steps.slow={op: trouble, in: photo, sleep: 300}' --set steps.features.in=slow";
  const Outcome beside = shell(slow + R"sh( & run=$!
until [ "$(cat index.jsonl.partial 2>/dev/null | wc -l)" -ge 3 ]; do sleep 0.02; done
kill -STOP $run; )sh" + embed + "photos --resume; kill -KILL $run; wait $run");
  EXPECT_THAT(beside, Ends(137, "another run is still writing it"));
  EXPECT_THAT(shell(embed + "photos --resume").err, testing::HasSubstr("that the earlier run had done"));
  const std::string resumed = contents("v.npy") + contents("index.jsonl");
  shell(embed + "photos");
  EXPECT_EQ(contents("v.npy") + contents("index.jsonl"), resumed);
}

TEST_F(Embed, AddsNewPhotosToAFinishedRun) {
  add_photo("a/caf\xe9.png", 7);
  shell(embed + "photos --resume");
  const Tensor before = read("v.npy").tensor();
  add_photo("a/0.png", 120);
  ASSERT_THAT(shell(embed + "photos --resume"), Ends(0, "2 frames"));
  const Tensor after = read("v.npy").tensor();
  EXPECT_EQ(after.slice(0, 8), before.slice(0, 8));
  const std::vector<std::string> names = sources();
  ASSERT_EQ(names.size(), 10);
  EXPECT_EQ(names[8], "a/0.png");
  EXPECT_EQ(after.slice(9, 1), before.slice(8, 1));
}

TEST_F(Embed, RefusesToResumeWhatIsNotItsOwn) {
  shell(embed + "photos");
  const std::string before = contents("v.npy") + contents("index.jsonl");
  EXPECT_THAT(shell(embed + "photos/b --resume"), Ends(2, "is of other pictures"));
  EXPECT_THAT(shell(embed + "clip.mp4 --resume"), Ends(2, "a folder or a list"));
  EXPECT_THAT(shell(embed + "photos --resume --save vector=o.mp4"), Ends(2, "o.mp4 is no .npy"));
  EXPECT_THAT(shell("skerry run embed_photos.yaml photos --resume"), Ends(2, "add --results FILE"));
  EXPECT_THAT(shell(embed + "photos --resume --results p.yaml"), Ends(2, "line 1 is not as Skerry writes it"));
  EXPECT_THAT(shell("head -3 index.jsonl >short.jsonl; " + embed + "photos --resume --results short.jsonl"),
              Ends(2, "of different runs"));
  EXPECT_EQ(contents("v.npy") + contents("index.jsonl"), before);
  EXPECT_THAT(shell(embed + "photos --resume --set steps.vector.in=features"), Ends(2, "and earlier ones a"));
  EXPECT_EQ(contents("v.npy") + contents("index.jsonl"), before);
}

}
}
