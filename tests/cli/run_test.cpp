#include "program.hpp"
#include "support/turned_copy.hpp"

namespace skerry::test {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Running = ProgramTest;

const std::string two_inputs = R"(skerry: 1
inputs: [a, b, idle]
steps:
  left: {op: width, in: a}
  right: {op: width, in: b}
outputs: [left, right]
)";

TEST_F(Running, WritesResultsStatsAndAClosingLineWhereverOptionsStand) {
  const Outcome done = shell(
      "run --frames 5 --set steps.slow.sleep=1 p.yaml --save picture=o.mp4 clip.mp4 --results - "
      "--stats s.json --threads 1");
  ASSERT_THAT(done, Ends(0, "% busy; wrote o.mp4, s.json\n"));
  EXPECT_THAT(done.err, ::testing::StartsWith("skerry: 5 frames in "));
  ASSERT_EQ(done.lines().size(), 5U);
  EXPECT_EQ(done.lines()[4]["frame"], 4);
  EXPECT_EQ(done.lines()[4]["source"], "clip.mp4");
  EXPECT_EQ(done.lines()[4]["outputs"], Json({{"size", 176}}));
  EXPECT_EQ(frames_in("o.mp4"), 5);
  const Json stats = Json::parse(contents("s.json"));
  EXPECT_EQ(stats["frames"], 5);
  EXPECT_EQ(stats["dropped"], 0);
  EXPECT_EQ(stats["errors"], 0);
  EXPECT_EQ(stats["threads"], 1);
  EXPECT_GT(stats["seconds"], 0.005);
  EXPECT_GT(stats["startup_seconds"], 0);
}

TEST_F(Running, CountsProcessorTimeButNotTheTimeThatAStepSleeps) {
  const Outcome done = shell("run p.yaml clip.mp4 --frames 4 --set steps.slow.sleep=200 --threads 1 --stats -");
  const Json stats = Json::parse(done.out);
  EXPECT_GT(stats["seconds"], 0.8);
  EXPECT_GT(stats["processor_seconds"], 0);
  EXPECT_LT(stats["processor_seconds"], 0.4);
}

TEST_F(Running, ShowsWhereTheTimeWentInItsStatsItsTraceAndItsClosingLine) {
  const Outcome done = shell(
      "cp clip.mp4 'a\"b.mp4' && run p.yaml clip.mp4 'a\"b.mp4' --frames 4 --set steps.slow.sleep=100 "
      "--set steps.slow.island=nap --stats s.json --trace t.json --threads 2");
  ASSERT_THAT(done, Ends(0, "the bottleneck is nap on user"));
  const Json stats = Json::parse(contents("s.json"));
  EXPECT_EQ(stats["islands"][0]["name"], "nap");
  EXPECT_EQ(stats["islands"][0]["runs"], 8);
  EXPECT_GE(stats["islands"][0]["seconds"], 0.8);
  EXPECT_LE(stats["islands"][0]["busy"], 1);
  EXPECT_EQ(stats["reading"]["runs"], 8);
  EXPECT_GE(stats["sources"][1]["latency_ms"]["p50"], 100);
  EXPECT_GE(stats["latency_ms"]["max"], stats["latency_ms"]["p50"]);

  const Json trace = Json::parse(contents("t.json"));
  std::map<std::string, int> spans;
  std::map<int, double> row_ends;
  for (const Json& event : trace["traceEvents"]) {
    if (event["ph"] != "X") continue;
    ++spans[event["name"]];
    const double start = event["ts"];
    EXPECT_GE(start + 1e-3, std::exchange(row_ends[event["tid"]], start + event["dur"].get<double>()))
        << "spans overlap";
  }
  EXPECT_EQ(spans["nap"], 8);
  EXPECT_EQ(spans["read a\"b.mp4"], 4);
  EXPECT_THAT(shell("run p.yaml clip.mp4 --trace clip.mp4"), Ends(2, "an input"));
}

TEST_F(Running, DoesNotComputeAnImageThatNobodySaves) {
  const std::string command = "run p.yaml clip.mp4 --frames 2 --set steps.picture.fail_every=1 ";
  EXPECT_THAT(shell(command), AllOf(Ends(0, "2 frames"), Ends(0, "--results - would print")));
  EXPECT_THAT(shell(command + "--save picture=o.mp4"), Ends(1, "trouble as ordered"));
  EXPECT_FALSE(exists("o.mp4"));
  const Outcome nothing = shell(command + "--set outputs=picture --results -");
  EXPECT_THAT(nothing, Ends(0, "add --save picture=FILE"));
  EXPECT_EQ(nothing.lines().size(), 2U);
}

TEST_F(Running, MatchesInputsByNameOrPlace) {
  folder.write("two.yaml", two_inputs);
  picture("5.png", 5);
  picture("x=7.png", 7);
  for (const std::string inputs :
       {"b=x=7.png a=5.png", "5.png x=7.png", "b=x=7.png 5.png", "5.png x=7.png idle=5.png"}) {
    const Outcome done = shell("run two.yaml --results - " + inputs);
    ASSERT_THAT(done, Ends(0, "1 frame in")) << inputs;
    EXPECT_EQ(done.lines()[0]["outputs"], Json({{"left", 5}, {"right", 7}})) << inputs;
    EXPECT_EQ(done.lines()[0]["source"], "5.png");
  }
  EXPECT_THAT(shell("run two.yaml a=clip.mp4 b=5.png"), Ends(0, "120 frames"));
  EXPECT_THAT(shell("run two.yaml a=clip.mp4 b=5.png --frames 010"), Ends(0, "10 frames"));
  EXPECT_THAT(shell("run two.yaml a=5.png"), Ends(2, "nothing feeds the input 'b'; add b=FILE"));
  EXPECT_THAT(shell("run p.yaml fram=5.png"), Ends(2, "did you mean 'frame'?"));
}

TEST_F(Running, APipelineWithoutInputsRunsOnce) {
  folder.write("none.yaml", "skerry: 1\nsteps: {c: {op: constant, value: [1, 2], dtype: i32}}\noutputs: [c, c]");
  const Outcome done = shell("run none.yaml --results - --save c=c.npy");
  ASSERT_THAT(done, Ends(0, "1 frame in"));
  EXPECT_THAT(done.out, HasSubstr("\"c\""));
  EXPECT_EQ(done.out.find("\"c\""), done.out.rfind("\"c\""));
  EXPECT_EQ(done.lines()[0]["outputs"]["c"], Json({1, 2}));
  EXPECT_THAT(contents("c.npy"), HasSubstr("'shape': (2,"));
  EXPECT_THAT(shell("run none.yaml clip.mp4"), Ends(2, "0 inputs"));
}

TEST_F(Running, SeveralInputsAreStreamsWithFilesOfTheirOwn) {
  const Outcome done = shell(
      "cp clip.mp4 b.mp4; run p.yaml clip.mp4 none.mp4 b.mp4 --frames 3 --results - "
      "--save 'picture=out-{source}.mp4'");
  EXPECT_THAT(done, AllOf(Ends(1, "none.mp4"), Ends(1, "6 frames of 3 sources")));
  std::map<std::string, std::vector<int>> frames;
  for (const Json& line : done.lines()) frames[line["source"]].push_back(line["frame"]);
  EXPECT_THAT(frames["clip.mp4"], ElementsAre(0, 1, 2));
  EXPECT_THAT(frames["b.mp4"], ElementsAre(0, 1, 2));
  EXPECT_EQ(frames_in("out-clip.mp4"), 3);
  EXPECT_EQ(frames_in("out-b.mp4"), 3);
}

TEST_F(Running, HundredsOfInputsNeedFewOpenFiles) {
  for (int i = 1; i <= 200; ++i) picture("in/" + std::to_string(i) + ".png", i);
  const Outcome done = shell("ulimit -n 100; run p.yaml in/*.png --results -");
  ASSERT_THAT(done, Ends(0, "200 frames of 200 sources"));
  for (const Json& line : done.lines()) EXPECT_EQ(line["source"], "in/" + line["outputs"]["size"].dump() + ".png");
}

TEST_F(Running, ASourcesFileNamesSourcesAndFeedsTheirConstants) {
  folder.write("site/sources.yaml", R"(sources:
  door: {url: ../clip.mp4, constants: {zone: [1, 2]}}
  yard: {url: ../clip.mp4, constants: {zone: [3, 4, 5]}})");
  const Outcome done = shell(
      "run p.yaml --sources site/sources.yaml --frames 2 --results - --set 'inputs=[zone, frame]' "
      "--set 'outputs=[zone, picture]' --save 'picture={source}.mp4'");
  ASSERT_THAT(done, Ends(0, "4 frames of 2 sources"));
  for (const Json& line : done.lines())
    EXPECT_EQ(line["outputs"]["zone"], line["source"] == "door" ? Json({1, 2}) : Json({3, 4, 5}));
  EXPECT_EQ(frames_in("yard.mp4"), 2);
}

TEST_F(Running, AFramesErrorLeavesTheRestAndDoesNotFlood) {
  const Outcome done = shell("run p.yaml clip.mp4 --set steps.slow.fail_every=2 --results - --stats s.json");
  EXPECT_THAT(done, AllOf(Ends(1, "clip.mp4, frame 1: p.yaml:4: "), Ends(1, "'slow'"), Ends(1, "60 errors")));
  EXPECT_LE(std::ranges::count(done.err, '\n'), 12);
  ASSERT_EQ(done.lines().size(), 120U);
  const Json failed = done.lines()[1];
  EXPECT_EQ(Json({failed["step"], failed["file"], failed["line"]}), Json({"slow", "p.yaml", 4}));
  EXPECT_EQ(Json::parse(contents("s.json"))["frames"], 60);
}

TEST_F(Running, SignalsFinishTheFiles) {
  for (const auto& [name, status] : {std::pair{"INT", 130}, {"TERM", 143}, {"HUP", 129}}) {
    const Outcome done = shell(std::string("signal=") + name + R"(
      rm -f pipe; mkfifo pipe
      env --default-signal=HUP "$program" run --plugin "$plugin" p.yaml clip.mp4 --threads 1 \
        --set steps.slow.sleep=100 --save picture=o.mp4 --stats s.json --results - >pipe &
      { read -r first; kill -$signal $!; echo "$first"; cat; } <pipe
      wait $!)");
    ASSERT_THAT(done, Ends(status, "stopped after"));
    const Json stats = Json::parse(contents("s.json"));
    EXPECT_LT(stats["frames"], 120);
    EXPECT_EQ(stats["frames"], done.lines().size());
    EXPECT_EQ(stats["frames"], frames_in("o.mp4"));
  }
}

TEST_F(Running, GoesOnPastAHangUpUnderNohup) {
  const Outcome done = shell(R"(
    mkfifo pipe
    nohup "$program" run --plugin "$plugin" p.yaml clip.mp4 --frames 9 --set steps.slow.sleep=50 --results - >pipe &
    { read -r first; kill -HUP $!; cat; } <pipe
    wait $!)");
  EXPECT_THAT(done, Ends(0, "skerry: 9 frames"));
}

TEST_F(Running, PassesItsOptionsToTheReaderAndTheWriter) {
  const std::string width = "run p.yaml turned.mp4 --frames 9 --frames 1 --results - ";
  ASSERT_THAT(shell("ffmpeg -v error " + turned_copy("clip.mp4", 90) + " turned.mp4"), Ends(0, ""));
  EXPECT_EQ(shell(width).lines().at(0)["outputs"]["size"], 144);
  EXPECT_EQ(shell(width + "--no-upright").lines().at(0)["outputs"]["size"], 176);

  ASSERT_THAT(shell("for q in 10 90; do run p.yaml clip.mp4 --frames 5 --quality $q --save picture=$q.mp4; done"),
              Ends(0, "wrote 90.mp4"));
  EXPECT_LT(2 * contents("10.mp4").size(), contents("90.mp4").size());
}

TEST_F(Running, ASilentFirstSourceDoesNotHoldUpTheOthers) {
  const Outcome done = shell(R"(
    mkfifo silent pipe
    exec 3<>silent
    run p.yaml - clip.mp4 --results - <silent >pipe &
    { head -n 120; kill $!; cat; } <pipe
    wait $!)");
  EXPECT_THAT(done, Ends(143, "stopped after 120 frames of 2 sources"));
}

TEST_F(Running, ATerminalGetsAProgressBar) {
  const std::string command = R"("$program" run p.yaml clip.mp4 --frames 20 --plugin "$plugin" --threads 1 )"
                              "--set steps.slow.sleep=15";
  const Outcome terminal = shell("export program plugin; script -qec '" + command + "' /dev/null");
  EXPECT_THAT(terminal.out, AllOf(HasSubstr("/20 frames"), HasSubstr("\r\033[Kskerry: 20 frames")));
  EXPECT_THAT(shell(command).err, Not(HasSubstr("\r")));
}

using OtherCommands = ProgramTest;

TEST_F(OtherCommands, ExplainHasThreeFormatsAndShowsThePasses) {
  const std::string command = "explain p.yaml clip.mp4 --set steps.size.island=mine ";
  EXPECT_THAT(shell(command).out, HasSubstr("mine"));
  EXPECT_THAT(shell(command + "--format dot").out, ::testing::StartsWith("digraph"));
  const Outcome json = shell(command + "--format json --passes");
  EXPECT_THAT(json, Ends(0, "after the pass"));
  const Json islands = Json::parse(json.out)["islands"];
  EXPECT_EQ(std::ranges::count_if(islands, [](const Json& island) { return island["name"] == "mine"; }), 1);
}

TEST_F(OtherCommands, BenchComputesEveryOutput) {
  const Json timed = Json::parse(shell("bench p.yaml clip.mp4 --runs 3 --format json --set steps.picture.sleep=5").out);
  EXPECT_GE(timed["median_ms"], 5);
  EXPECT_EQ(timed["runs"], 3);
  EXPECT_TRUE(timed["compile_seconds"].is_number());
  EXPECT_THAT(shell("bench p.yaml clip.mp4 --runs 1").out, HasSubstr("ms a frame"));
  EXPECT_THAT(shell("bench p.yaml clip.mp4 --set steps.slow.fail_every=1"), Ends(1, "trouble as ordered"));
}

TEST_F(OtherCommands, OpsDescribesBuiltInOpsAndAPlugins) {
  EXPECT_THAT(shell("skerry ops").out, AllOf(HasSubstr("\nto_tensor "), Not(HasSubstr("trouble"))));
  EXPECT_THAT(shell("skerry ops --plugin \"$plugin\" trouble").out, HasSubstr("sleep: an integer (default 0)"));
  EXPECT_THAT(shell("skerry ops detcet"), Ends(2, "did you mean 'detect'?"));
}

TEST_F(OtherCommands, TheOpReferenceIsCurrent) {
  EXPECT_THAT(shell(R"(sed -n '/^<!-- /,$p' "$root"/docs/ops.md | diff - <(skerry ops --reference) >&2)"), Ends(0, ""))
      << "run ./dev docs";
}

}
}
