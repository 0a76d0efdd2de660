// tests/python/test_results.py has pycocotools read what COCO's format writes.
#include <cmath>

#include "scripted.hpp"

namespace skerry::test {
namespace {

using namespace testing;

class ScoringFormats : public ScriptedJob {
 protected:
  std::vector<Json> coco(std::vector<FeedSpec> feeds, const std::string& key) {
    run(std::move(feeds), {.results = folder / "r.json", .results_format = "coco"});
    std::vector<Json> values;
    for (const Json& entry : Json::parse(contents("r.json"))) values.push_back(entry.at(key));
    return values;
  }
  void give_always(const List& entries) {
    give({{"things", regions, [entries](std::int64_t /*frame*/) { return entries; }}});
  }
};

TEST_F(ScoringFormats, CocoNumbersPicturesByTheirNamesAndVideoByItsFrames) {
  give_always({thing(0, "")});
  for (const char* name : {"000139.png", "COCO_val2014_000042.png", "cat.png"}) png(std::string("in/") + name, 5);
  EXPECT_THAT(coco({folder / "in"}, "image_id"), ElementsAre(139, "cat", 42));
  EXPECT_THAT(coco({folder / "in/000139.png", folder / "in/cat.png"}, "image_id"), UnorderedElementsAre(139, "cat"));
  EXPECT_THAT(coco({clip(2)}, "image_id"), ElementsAre(0, 1));
  EXPECT_THAT(coco({clip(1)}, "bbox"), ElementsAre(Json{10, 20, 30, 40}));
  give_always({Region::of({NAN, 0, 1, 1})});
  EXPECT_THAT(coco({clip(2)}, "image_id"), IsEmpty());
}

TEST_F(ScoringFormats, CocoAsksTheSourceWhetherAFrameIsAPicture) {
  give_always({thing(0, "")});
  for (const char* name : {"in/7.ppm", "in/139.jfif"}) std::filesystem::rename(png("in/a.png", 5), folder / name);
  EXPECT_THAT(coco({folder / "in"}, "image_id"), ElementsAre(7, 139));
  EXPECT_THAT(coco({folder / "in/139.jfif"}, "image_id"), ElementsAre(139));
  EXPECT_THAT(coco({clip(2, "moving.gif")}, "image_id"), ElementsAre(0, 1));
}

TEST_F(ScoringFormats, CocoGivesOneNumberingToAllClassesOfRegionsWithoutAModel) {
  const auto categories = [&](const List& entries) {
    give_always(entries);
    return coco({clip(1)}, "category_id");
  };
  EXPECT_THAT(categories({thing(11, "stop sign"), thing(79, "toothbrush"), thing(57, "sofa"), thing(80, "")}),
              ElementsAre(13, 90, 63, 91));
  EXPECT_THAT(categories({thing(90, "toothbrush"), thing(1, "person")}), ElementsAre(90, 1));
  EXPECT_THAT(categories({thing(89, "toothbrush"), thing(0, "person")}), ElementsAre(90, 1));
  EXPECT_THAT(categories({thing(0, "helmet"), thing(1, "person")}), ElementsAre(1, 2));
  EXPECT_THAT(categories({thing(11, ""), Region()}), ElementsAre(12, 1));
}

TEST_F(ScoringFormats, CocoRefusesRatherThanMergeClasses) {
  const JobOptions options{.results = folder / "r.json", .results_format = "coco"};
  give({script("things", regions, {List{thing(1, "person")}, List{thing(0, "helmet")}})});
  run({clip(2)}, options);
  EXPECT_THAT(failures, ElementsAre(Field(&Failure::message, HasSubstr("class 1 was given the category_id 1"))));
  give_always({Region{.label = "cat"}, Region{.label = "dog"}});
  run({clip(1)}, options);
  EXPECT_THAT(failures, ElementsAre(Field(&Failure::message, HasSubstr("'dog' has no class"))));
  EXPECT_THAT(files(), Not(Contains("r.json")));
}

TEST_F(ScoringFormats, CocoRefusesTwoImagesWithOneId) {
  give_always({thing(0, "")});
  const JobOptions options{.results = folder / "r.json", .results_format = "coco"};
  png("in/a/1.png", 5);
  png("in/b/01.png", 5);
  run({folder / "in"}, options);
  EXPECT_THAT(failures, ElementsAre(Field(&Failure::message, HasSubstr("a/1.png and b/01.png would both get"))));
  run({clip(2, "one"), clip(2, "two")}, options);
  EXPECT_THAT(failures, ElementsAre(Field(&Failure::message, HasSubstr("the frames of one video"))));
  EXPECT_THAT(files(), Not(Contains("r.json")));
}

TEST_F(ScoringFormats, MotCountsFramesFromOneAndTakesOneOutputOfOneSource) {
  give({script("found", regions, {List{thing(0, "")}}), script("tracks", regions, {{}, List{thing(0, "", 7)}})});
  JobOptions options{.results = folder / "r.txt", .results_format = "mot"};
  run({clip(2)}, options);
  EXPECT_THAT(failures, ElementsAre(Field(&Failure::message, HasSubstr("found and tracks have some"))));
  EXPECT_THAT(files(), IsEmpty());

  options.omit = {"found"};
  run({clip(2)}, options);
  EXPECT_EQ(contents("r.txt"), "2,7,10,20,30,40,0.5,-1,-1,-1\n");
  options.omit = {"tracks"};
  run({clip(2)}, options);
  EXPECT_EQ(contents("r.txt"), "1,-1,10,20,30,40,0.5,-1,-1,-1\n");
  EXPECT_THAT(error_of([&] { run({clip(1), clip(1)}, options); }), HasSubstr("one sequence in a file"));
}

}
}
