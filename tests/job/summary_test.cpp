#include "scripted.hpp"

namespace skerry::test {
namespace {

using namespace testing;

class Summary : public ScriptedJob {
 protected:
  /// The totals of one clip.
  Json totals(int frames) {
    run({clip(frames)}, {.summary = folder / "s.json"});
    return Json::parse(contents("s.json"))["sources"][0]["totals"];
  }
  static Type measured(const std::string& field) {
    return Type::list(Type::record({{"region", Type::region()}, {field, real}}));
  }
};

TEST_F(Summary, CountsEachCrossingByLineDirectionAndClass) {
  const Region car = thing(2, "car", 1);
  give({script("passed", crossings_type,
               {List{crossing(car, 0, 1), crossing(thing(7, "truck", 2), 0, 1, 2)}, List{crossing(car, 0, -1)},
                List{crossing(car, 0, 1, 3), crossing(car, 1, 1)}}),
        script("nobody", regions, {})});
  run({clip(3, "=a"), clip(1, "b")}, {.summary = folder / "s.csv"});
  EXPECT_EQ(contents("s.csv"),
            "source,feed,output,event,line,direction,zone,class,label,unit,count,frames,dropped,errors\n"
            "'=a,0,passed,,0,-1,,2,car,entry,1,3,0,0\n"
            "'=a,0,passed,,0,1,,2,car,entry,2,3,0,0\n"
            "'=a,0,passed,,0,1,,7,truck,entry,1,3,0,0\n"
            "'=a,0,passed,,1,1,,2,car,entry,1,3,0,0\n"
            "'=a,0,nobody,,,,,,,,0,3,0,0\n"
            "b,1,passed,,0,1,,2,car,entry,1,1,0,0\n"
            "b,1,passed,,0,1,,7,truck,entry,1,1,0,0\n"
            "b,1,nobody,,,,,,,,0,1,0,0\n");
}

TEST_F(Summary, CountsATrackOnceByItsLastClassEvenAfterALongAbsence) {
  Region returning = thing(2, "car", 1);
  returning.lifetime = 0.01F;
  give({script("door", regions, {List{returning, thing(2, "car", 2)}, List{}, {}, List{thing(7, "truck", 1)}}),
        script("found", regions, {List{thing(2, "car"), thing(2, "car")}, List{thing(2, "car")}})});
  EXPECT_EQ(totals(4), Json::parse(R"([
      {"output": "door", "class": 2, "label": "car", "unit": "track", "count": 1},
      {"output": "door", "class": 7, "label": "truck", "unit": "track", "count": 1},
      {"output": "found", "class": 2, "label": "car", "unit": "entry", "count": 3}])"));
}

TEST_F(Summary, AddsUpSecondsAndAveragesOtherNumbers) {
  const auto entry = [](const char* field, int id, double value) {
    return Record{{"region", thing(0, "", id)}, {field, number(value)}};
  };
  // The clock of track 2 starts again.
  give({script("waiting", measured("seconds"),
               {List{entry("seconds", 1, 1), entry("seconds", 2, 4)}, List{entry("seconds", 1, 2)},
                List{entry("seconds", 2, 1)}}),
        script("pace", measured("speed"),
               {List{entry("speed", 1, 10), entry("speed", 2, 40)}, List{entry("speed", 1, 30)}}),
        script("people", whole, {number(1, DType::i64), {}, number(4, DType::i64)})});
  EXPECT_EQ(totals(3), Json::parse(R"([
      {"output": "waiting", "class": 0, "unit": "track", "count": 2, "seconds": 7, "mean_seconds": 3.5, "max_seconds": 5},
      {"output": "pace", "class": 0, "unit": "track", "count": 2, "mean_speed": 30, "max_speed": 40},
      {"output": "people", "unit": "entry", "count": 2, "mean_value": 2.5, "max_value": 4}])"));
}

TEST_F(Summary, CountsAFieldOfTracksByTheirIdsAndClasses) {
  const Value frame = input("frame");
  const List twice{thing(2, "car", 1), thing(2, "car", 2)};
  const Value cars = scripted(frame, script("cars", regions, {twice, twice}));
  pipeline = compile({{frame}, {cars, cars["width"].named("widths")}});
  EXPECT_EQ(totals(2)[1], Json::parse(R"({"output": "widths", "class": 2, "label": "car", "unit": "track", "count": 2,
                                          "mean_value": 30, "max_value": 30})"));
}

TEST_F(Summary, KeepsFeedsOfOneNameApart) {
  run({clip(2), clip(3)}, {.summary = folder / "s.csv"});
  EXPECT_THAT(column("s.csv", "feed"), ElementsAre("0", "1"));
  EXPECT_THAT(column("s.csv", "frames"), ElementsAre("2", "3"));
}

TEST_F(Summary, HasAsManyErrorsAsTheRun) {
  png("in/1.png", 5);
  png("in/2.png", 6);
  folder.write("in/3.png", "broken");
  EXPECT_EQ(run({folder / "in"}, {.saves = {{"frame", folder / "f.npy"}}, .summary = folder / "s.csv"}).errors, 2);
  EXPECT_THAT(column("s.csv", "errors"), ElementsAre("2"));
}

TEST_F(Summary, CountsEventsAndTheirZones) {
  const Region first = thing(0, "", 1);
  const Region second = thing(0, "", 2);
  give({script("visits", events_type,
               {List{began(first, 0), began(second, 1)}, List{ended(first, 0, 3, 1.5), ended(second, 1, 2, 0)}})});
  EXPECT_EQ(totals(2), Json::parse(R"([
      {"output": "visits", "event": "end", "class": 0, "unit": "entry", "count": 2, "mean_score": 0.75,
       "max_score": 0.75, "seconds": 4, "mean_seconds": 2, "max_seconds": 3},
      {"output": "visits", "event": "end", "zone": "door", "class": 0, "unit": "entry", "count": 1, "seconds": 1.5,
       "mean_seconds": 1.5, "max_seconds": 1.5},
      {"output": "visits", "event": "new", "class": 0, "unit": "entry", "count": 2}])"));
}

TEST_F(Summary, StaysRightAndBoundedPastWhatItRemembers) {
  // Each track lives for two frames and has a label of its own, and one stays throughout.
  const auto plates = [](std::int64_t frame) {
    List entries{thing(1, "parked", -1)};
    for (std::int64_t id = frame * 2000; id < (frame + 2) * 2000; ++id)
      entries.emplace_back(thing(0, std::to_string(id), id));
    return entries;
  };
  give({{"plates", regions, plates}});
  const Json groups = totals(6);
  int count = 0;
  for (const Json& group : groups) count += group["count"].get<int>();
  EXPECT_EQ(count, 14'001);
  EXPECT_LE(groups.size(), 10'001);
  EXPECT_EQ(groups[0]["label"], "(other)");
}

TEST_F(Summary, IsWrittenOnAStopAndNeverReplacesAnEarlierOneWithLess) {
  give({{"door", regions, [](std::int64_t /*frame*/) { return List{thing(0, "", 1)}; }}});
  const JobOptions options{.results = folder / "r.jsonl", .resume = true, .summary = folder / "s.json"};
  for (const int frames : {2, 3}) {
    const auto camera = std::make_shared<PushSource>("door", true);
    const Job job = start({{camera}}, options);
    film(*camera, job, 0, std::vector<Data>(frames, picture(16)));
  }
  EXPECT_EQ(Json::parse(contents("s.2.json"))["sources"], Json::parse(R"([
      {"source": "door", "feed": 0, "frames": 3, "dropped": 0, "errors": 0,
       "totals": [{"output": "door", "class": 0, "unit": "track", "count": 1}]}])"));

  const std::string before = contents("s.json");
  folder.write("in/0.png", "broken");
  run({folder / "in"}, {.summary = folder / "s.json"});
  EXPECT_EQ(contents("s.json"), before);
  EXPECT_THAT(error_of([&] { run({folder / "in"}, options); }), HasSubstr("the summary would lack"));
  EXPECT_THAT(error_of([&] { run({clip(1)}, {.summary = folder / "s.xlsx"}); }), HasSubstr(".json or .csv"));
  EXPECT_THAT(error_of([&] { run({clip(1)}, {.results = folder / "s.csv", .summary = folder / "s.csv"}); }),
              HasSubstr("would overwrite"));
}

}
}
