#include "fixture.hpp"
#include "skerry/ops/time.hpp"

namespace skerry::test {
namespace {

using namespace testing;
namespace fs = std::filesystem;

class Resume : public JobFixture {
 protected:
  Resume() {
    for (const int width : {5, 6, 7}) png("in/" + std::to_string(width) + ".png", width);
  }

  JobStats resume(std::vector<SaveSpec> saves) {
    for (SaveSpec& each : saves) each.path = folder / each.path;
    return run({folder / "in"}, {.results = folder / "r.jsonl", .saves = saves, .resume = true});
  }
  JobStats resume() { return resume({{"width", "w.npy"}}); }
  void unfinish(const std::string& name) const { fs::rename(folder / name, folder / (name + ".partial")); }
};

TEST_F(Resume, KeepsTheRowsOfPicturesThatHaveLeft) {
  resume();
  fs::remove(folder / "in/7.png");
  png("in/8.png", 8);
  EXPECT_EQ(resume().resumed, 3);
  EXPECT_THAT(numbers_in("w.npy"), ElementsAre(5, 6, 7, 8));

  // With nothing left to do, it finishes what a kill has left.
  fs::remove(folder / "in/8.png");
  unfinish("r.jsonl");
  unfinish("w.npy");
  EXPECT_EQ(resume().frames, 0);
  EXPECT_THAT(failures, IsEmpty());
  EXPECT_THAT(sources("r.jsonl"), ElementsAre("5.png", "6.png", "7.png", "8.png"));
  EXPECT_THAT(numbers_in("w.npy"), ElementsAre(5, 6, 7, 8));
}

TEST_F(Resume, SaysThatStateStartsAgain) {
  resume({});
  resume({});
  EXPECT_THAT(notes, IsEmpty());
  const Graph graph = pipeline.graph();
  pipeline = compile({graph.inputs, {previous(graph.outputs[0])}});
  fs::remove(folder / "r.jsonl");
  resume({});
  EXPECT_THAT(notes, IsEmpty());
  resume({});
  EXPECT_THAT(notes, ElementsAre(HasSubstr("resuming keeps no state")));
}

TEST_F(Resume, DropsNoLineThatItCannotWriteAgain) {
  resume();
  const std::string before = contents("r.jsonl");
  fs::remove(folder / "in/5.png");
  EXPECT_THAT(error_of([&] { resume({{"width", "other.npy"}}); }), HasSubstr("put that picture back"));
  // What a run leaves that is killed before its first frame.
  folder.write("r.jsonl.partial", "");
  resume();
  EXPECT_EQ(contents("r.jsonl"), before);
}

TEST_F(Resume, ARefusalChangesNoFile) {
  resume();
  folder.write("in/0.png", "a broken picture, which comes before the one that shows the refusal");
  png("in/out/7.png", 7);
  const std::vector<std::string> names = files();
  const std::string before = contents("r.jsonl") + contents("w.npy");
  EXPECT_THAT(error_of([&] { resume({{"frame", "new/{source}.png"}, {"frame", "w.npy"}}); }),
              HasSubstr("earlier ones a"));
  EXPECT_THAT(error_of([&] { resume({{"width", "w.npy"}, {"frame", "in/out/{source}.png"}}); }), HasSubstr("an input"));
  EXPECT_THAT(error_of([&] { resume({{"frame", "o.mp4"}}); }), HasSubstr("is no .npy"));
  EXPECT_EQ(files(), names);
  EXPECT_EQ(contents("r.jsonl") + contents("w.npy"), before);
}

TEST_F(Resume, SavesThePicturesThatAnEarlierRunCouldNot) {
  fs::create_directories(folder / "out/6.png");
  EXPECT_EQ(resume({{"frame", "out/{source}.png"}}).errors, 1);
  fs::remove(folder / "out/6.png");
  EXPECT_EQ(resume({{"frame", "out/{source}.png"}}).errors, 0);
  EXPECT_TRUE(fs::is_regular_file(folder / "out/6.png"));
  EXPECT_THAT(contents("r.jsonl"), Not(HasSubstr("error")));

  // A new picture may not take the name of one that is done.
  const std::string before = contents("out/5.png");
  png("in/5.jpg", 9);
  EXPECT_EQ(resume({{"frame", "out/{source}.png"}}).errors, 1);
  EXPECT_EQ(contents("out/5.png"), before);
}

TEST_F(Resume, AppendsToALiveRunAndKeepsItsRecording) {
  const JobOptions options{.results = folder / "r.jsonl", .saves = {{"frame", folder / "o.mp4"}}, .resume = true};
  const auto record = [&](int frames) {
    const auto camera = std::make_shared<PushSource>("door", true);
    const Job job = start({{camera}}, options);
    film(*camera, job, 0, std::vector<Data>(frames, picture(16)));
  };
  record(2);
  // What a run before that one left stays too.
  const std::string older = folder.write("r.jsonl.partial", "older");
  fs::last_write_time(older, fs::last_write_time(folder / "r.jsonl") - std::chrono::hours(1));
  record(3);
  EXPECT_EQ(contents("r.jsonl.partial"), "older");
  folder.write("r.jsonl", contents("r.jsonl") + R"({"source": "door", "fra)");
  unfinish("r.jsonl");
  record(1);
  std::vector<int> numbers;
  for (const Json& line : lines("r.jsonl")) numbers.push_back(line["frame"]);
  EXPECT_THAT(numbers, ElementsAre(0, 1, 2, 3, 4, 5));
  EXPECT_EQ(frames_in("o.mp4"), 2);
  EXPECT_EQ(frames_in("o.2.mp4"), 3);
  EXPECT_EQ(frames_in("o.3.mp4"), 1);
  EXPECT_THAT(error_of([&] { run({folder / "o.2.mp4"}, options); }), HasSubstr("takes live sources"));
}

}
}
