#include <cmath>

#include "scripted.hpp"
#include "skerry/table.hpp"

namespace skerry::test {
namespace {

using namespace testing;
using Csv = ScriptedJob;

constexpr std::string_view region_header =
    "source,frame,time,output,index,label,class,score,id,x1,y1,x2,y2,age,predicted,parent,feed,utc,gap,dropped,error,"
    "extra\n";

TEST_F(Csv, HasARowForEachRegion) {
  Region tracked = thing(2, "car", 7);
  tracked.map = Transform::onto({-1.5F, 0, 30, 40});
  tracked.age = 0.1F;
  tracked.predicted = true;
  give({script("cars", regions, {List{}, {}, List{thing(0, ""), {}, tracked}})});
  run({clip(4)}, {.results = folder / "r.CSV"});
  EXPECT_EQ(contents("r.CSV"), std::string(region_header) +
                                   "clip,2,0.08,cars,0,,0,0.5,,10.0,20.0,40.0,60.0,,false,,0,,,,,\n"
                                   "clip,2,0.08,cars,2,car,2,0.5,7,-1.5,0.0,30.0,40.0,0.1,true,,0,,,,,\n");
}

TEST_F(Csv, TakesItsColumnsFromTheTypesAndNotFromTheFirstFrame) {
  const Region car = thing(2, "car", 7);
  give({script("passed", crossings_type, {List{}, List{crossing(car, 1, -1, 3)}}),
        script("visits", events_type, {{}, {}, List{began(car, 0.5), ended(car, 0.5, 2, 1.25)}})});
  run({clip(3)}, {.results = folder / "r.csv"});
  const std::vector<Cells> all = rows("r.csv");
  ASSERT_EQ(all.size(), 3);
  EXPECT_THAT(all[0], IsSupersetOf(Cells{{"label", "car"}, {"id", "7"}, {"line", "1"}, {"direction", "-1"}}));
  EXPECT_THAT(all[1], IsSupersetOf(Cells{{"event", "new"}, {"start", "0.5"}, {"region.score", "0.5"}}));
  EXPECT_THAT(all[1], Not(Contains(Key("score"))));
  EXPECT_THAT(all[2], IsSupersetOf(Cells{{"event", "end"}, {"end", "2.0"}, {"score", "0.75"}, {"zones.door", "1.25"}}));
  EXPECT_THAT(contents("r.csv"), Not(HasSubstr("picture")));

  // Without a job, and with nothing in it, the columns are the same.
  const std::unique_ptr<Sink> sink = save_results(folder / "empty.csv");
  sink->write(pipeline({picture(16)}));
  sink->finish();
  EXPECT_EQ(contents("empty.csv"), contents("r.csv").substr(0, contents("r.csv").find('\n') + 1));
}

TEST_F(Csv, SpreadsSmallTensorsAndPutsTheRestInExtra) {
  Region face = thing(0, "");
  face.points = {{1, 2}};
  const Tensor mean = Tensor::of(DType::f32, {3}, {1, NAN, -3});
  const Tensor vector = Tensor::of(DType::u8, {17}, {4});
  give({script("count", whole, {number(0, DType::i64)}), script("mean", mean.type(), {mean}),
        script("vector", vector.type(), {vector}), script("face", Type::region(), {face}),
        script("own", Type::record({{"time", real}}), {Record{{"time", number(9)}}})});
  Table table;
  table.add(pipeline({picture(16)}));
  std::map<std::string, std::vector<Table::Cell>> columns;
  for (const Table::Column& each : table.columns()) columns[each.name] = each.cells;
  const Table::Cell none;
  EXPECT_THAT(columns["value"], ElementsAre(Table::Cell(std::int64_t{0}), none, none, none, none));
  EXPECT_EQ(columns["value.1"].at(1), none);
  EXPECT_EQ(columns["value.2"].at(1), Table::Cell(-3.0F));
  EXPECT_EQ(Json::parse(std::get<std::string>(columns["extra"].at(2)))["value"], Json(std::vector(17, 4)));
  EXPECT_EQ(Json::parse(std::get<std::string>(columns["extra"].at(3)))["region"]["points"], Json::parse("[[1, 2]]"));
  EXPECT_EQ(columns["own.time"].at(4), Table::Cell(9.0F));
  EXPECT_EQ(columns["time"].at(4), Table::Cell(0.0));
}

TEST_F(Csv, QuotesTextAndKeepsItFromBeingAFormula) {
  const std::vector<std::pair<std::string, std::string>> cases{{"=1+1", "'=1+1"},
                                                               {"+a", "'+a"},
                                                               {"-1", "'-1"},
                                                               {"@a", "'@a"},
                                                               {"\ta", "\"'\ta\""},
                                                               {"\ra", "\"'\ra\""},
                                                               {"a;=1", "\"a;=1\""},
                                                               {"a,\"b\"\n", "\"a,\"\"b\"\"\n\""},
                                                               {"Füße 猫", "Füße 猫"},
                                                               {"a\xff", "a\xef\xbf\xbd"},
                                                               {std::string(40'000, 'a'), std::string(40'000, 'a')}};
  for (const auto& [text, written] : cases) {
    give({script("=out", Type::record({{"region", Type::region()}, {"@field", real}}),
                 {Record{{"region", thing(0, text)}, {"@field", number(-2)}}})});
    run({clip(1, "-clip")}, {.results = folder / "r.csv"});
    EXPECT_THAT(contents("r.csv"), AllOf(HasSubstr(",'@field,"), HasSubstr("\n'-clip,0,0.0,'=out,,"),
                                         HasSubstr(written), HasSubstr(",-2.0,")));
  }
  run({clip(1)}, {.results = folder / "r.txt", .results_format = "csv-bom"});
  EXPECT_THAT(contents("r.txt"), StartsWith("\xEF\xBB\xBFsource,"));
}

TEST_F(Csv, GivesErrorsARowEvenBeforeTheFirstGoodFrame) {
  folder.write("in/0.png", "broken");
  png("in/1.png", 5);
  run({folder / "in"}, {.results = folder / "in/r.csv"});
  // The earlier table is no picture of the folder, so it may be replaced.
  EXPECT_EQ(run({folder / "in"}, {.results = folder / "in/r.csv"}).errors, 1);
  EXPECT_THAT(contents("in/r.csv"),
              MatchesRegex("source,frame,time,output,index,label,value,feed,utc,gap,dropped,error,extra\n"
                           "0.png,0,0.0,,,,,0,,,,.+,\n1.png,1,0.0,width,,,5.0,0,,,,,\n"));

  const std::string before = contents("in/r.csv");
  std::filesystem::remove(folder / "in/1.png");
  run({folder / "in"}, {.results = folder / "in/r.csv"});
  EXPECT_EQ(contents("in/r.csv"), before);
  EXPECT_THAT(contents("in/r.csv.failed"), StartsWith(std::string(region_header) + "0.png,0,"));
}

TEST_F(Csv, HasOneHeaderForAllSourcesAndLeavesOutWhatIsOmitted) {
  give({script("a", real, {number(1), number(2)}), script("b", regions, {List{thing(0, "")}})});
  run({clip(2, "one"), clip(1, "two")}, {.results = folder / "r.csv", .omit = {"b"}});
  EXPECT_THAT(column("r.csv", "source"), UnorderedElementsAre("one", "one", "two"));
  EXPECT_THAT(column("r.csv", "value"), UnorderedElementsAre("1.0", "2.0", "1.0"));
  EXPECT_THAT(contents("r.csv"), Not(HasSubstr("x1")));
}

TEST_F(Csv, TellsFeedsOfOneNameApart) {
  give({script("a", real, {number(1), number(2)})});
  run({clip(2), clip(1)}, {.results = folder / "r.csv"});
  EXPECT_THAT(column("r.csv", "feed"), UnorderedElementsAre("0", "0", "1"));
}

TEST_F(Csv, ATableTakesItsColumnsFromTheFirstGoodResultHoweverEarlyItIsRead) {
  give({script("a", real, {number(1)})});
  Table table;
  const auto cells = [&](const std::string& name) {
    const std::vector<Table::Column>& columns = table.columns();
    const auto found = std::ranges::find(columns, name, &Table::Column::name);
    return found == columns.end() ? std::vector<Table::Cell>() : found->cells;
  };
  EXPECT_THAT(table.columns(), Contains(Field(&Table::Column::name, "x1")));
  Result failed;
  failed.error = std::make_exception_ptr(Error("it broke"));
  table.add(failed);
  EXPECT_THAT(cells("error"), ElementsAre(Table::Cell("it broke")));
  table.add(pipeline({picture(16)}));
  EXPECT_THAT(cells("error"), ElementsAre(Table::Cell("it broke"), Table::Cell()));
  EXPECT_THAT(cells("value"), ElementsAre(Table::Cell(), Table::Cell(1.0F)));
  EXPECT_THAT(cells("x1"), IsEmpty());
}

TEST_F(Csv, ReplacesOnlyItsOwnTablesAmongThePictures) {
  png("in/1.png", 5);
  const std::string labels = folder.write("in/labels.csv", "source,frame,label\n");
  EXPECT_THAT(error_of([&] { run({folder / "in"}, {.results = labels}); }), HasSubstr("it is an input"));
  EXPECT_THAT(error_of([&] { run({folder / "in"}, {.summary = labels}); }), HasSubstr("it is an input"));
  EXPECT_EQ(contents("in/labels.csv"), "source,frame,label\n");
  const JobOptions own{.results = folder / "in/r.csv", .results_format = "csv-bom", .summary = folder / "in/s.csv"};
  run({folder / "in"}, own);
  EXPECT_EQ(run({folder / "in"}, own).frames, 1);
}

TEST_F(Csv, RefusesAFormatThatNoFileWouldGet) {
  EXPECT_THAT(error_of([&] { run({clip(1)}, {.results_format = "mot"}); }), HasSubstr("add --results"));
  run({clip(1)}, {.results_format = "csv-bom", .summary = folder / "s.csv"});
  EXPECT_THAT(contents("s.csv"), StartsWith("\xEF\xBB\xBFsource,"));
}

TEST_F(Csv, TellsOfALiveSourcesGapsAndDrops) {
  give({script("cars", regions, {List{}})});
  Result result = pipeline({picture(16)});
  result.utc = 1.5;
  result.gap = 2.5;
  result.dropped = 3;
  const std::unique_ptr<Sink> sink = save_results(folder / "r.csv");
  sink->write(result);
  sink->finish();
  EXPECT_THAT(rows("r.csv"),
              ElementsAre(IsSupersetOf(Cells{{"utc", "1970-01-01T00:00:01.500Z"}, {"gap", "2.5"}, {"dropped", "3"}})));
}

TEST_F(Csv, KeepsWholeRowsOnAFullDisk) {
  give({{"cars", regions, [](std::int64_t /*frame*/) { return List{thing(0, "car")}; }}});
  {
    const FullDisk full(330);
    EXPECT_EQ(run({clip(20)}, {.results = folder / "r.csv"}).errors, 1);
  }
  EXPECT_THAT(files(), ElementsAre("r.csv.partial"));
  EXPECT_THAT(column("r.csv.partial", "frame"), ElementsAre("0", "1", "2"));
  EXPECT_THAT(contents("r.csv.partial"), EndsWith("\n"));
}

TEST_F(Csv, SavesOneOutputForEachSource) {
  give({script("a", real, {number(1)}), script("cars", regions, {List{}, List{thing(0, "car")}})});
  run({clip(2, "one"), clip(1, "two")}, {.saves = {{"cars", folder / "{source}.csv"}}});
  EXPECT_THAT(column("one.csv", "label"), ElementsAre("car"));
  EXPECT_EQ(contents("two.csv"), region_header);
  EXPECT_THAT(error_of([&] { run({clip(1)}, {.saves = {{"frame", folder / "f.csv"}}}); }), HasSubstr("is an image"));
  png("in/1.png", 5);
  png("in/2.png", 5);
  for (const char* name : {"f.csv", "{source}.csv"}) {
    EXPECT_THAT(error_of([&] { run({folder / "in"}, {.saves = {{"frame", folder / name}}}); }),
                HasSubstr("is an image"));
    EXPECT_THAT(failures, IsEmpty());
  }
  EXPECT_THAT(error_of([&] { save("cars", folder / "{id}.csv"); }), HasSubstr("a row for each entry"));
}

TEST_F(Csv, IsNotResumedButAnOldOneOfJsonLinesIs) {
  png("in/1.png", 5);
  JobOptions options{.results = folder / "r.csv", .resume = true, .results_format = "jsonl"};
  run({folder / "in"}, options);
  const std::string before = contents("r.csv");
  png("in/2.png", 6);
  EXPECT_THAT(error_of([&] { run({folder / "in"}, {.results = folder / "r.csv", .resume = true}); }),
              HasSubstr("add --results-format jsonl"));
  EXPECT_EQ(contents("r.csv"), before);
  run({folder / "in"}, options);
  EXPECT_THAT(sources("r.csv"), ElementsAre("1.png", "2.png"));
  options.results_format = "cvs";
  EXPECT_THAT(error_of([&] { run({folder / "in"}, options); }), HasSubstr("no format 'cvs'"));
}

}
}
