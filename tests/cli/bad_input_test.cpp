#include "program.hpp"

namespace skerry::test {
namespace {

using ::testing::AllOf;
using ::testing::AnyOf;
using BadInput = ProgramTest;

TEST_F(BadInput, AWrongCommandLineExitsWith2) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"skerry", "start with a command"},
      {"skerry walk", "'walk' is no command; start with a command: run, explain"},
      {"skerry run", "PIPELINE"},
      {"run p.yaml", "nothing feeds the input 'frame'"},
      {"run clip.mp4 p.yaml", "clip.mp4:1: this is not YAML"},
      {"run p.yaml clip.mp4 --fast", "--fast"},
      {"run p.yaml clip.mp4 --frames 0", "--frames: '0' is no whole number from 1 up"},
      {"run p.yaml clip.mp4 --quality 0x10", "--quality: '0x10' is no whole number from 1 to 100"},
      {"run p.yaml clip.mp4 --threads many", "--threads"},
      {"run p.yaml clip.mp4 --precision f8", "--precision"},
      {"run p.yaml clip.mp4 --target opencv", "did you mean 'opencl'?"},
      {"run p.yaml clip.mp4 --target cuda:99", "the target cuda:99 is not available"},
      {"run p.yaml clip.mp4 --target opencl:99", "`skerry devices` lists them"},
      {"run p.yaml clip.mp4 --target opencl --backends opencv", "allow halide too"},
      {"run p.yaml clip.mp4 --backends opencv,halid", "did you mean 'halide'?"},
      {"run p.yaml clip.mp4 --plugin none.so", "none.so"},
      {"run p.yaml clip.mp4 --save o.mp4", "write OUTPUT=FILE"},
      {"run p.yaml clip.mp4 --save pictrue=o.mp4", "did you mean 'picture'?"},
      {"run p.yaml clip.mp4 --save picture=o.gif", ".mp4"},
      {"run p.yaml clip.mp4 clip.mp4 --save picture=o.mp4", "put {source} in its name"},
      {"run p.yaml clip.mp4 --results ''", "name is empty"},
      {"run p.yaml clip.mp4 --ffmpeg udp", "write KEY=VALUE"},
      {"run p.yaml clip.mp4 --reconnect sometimes", "after_loss"},
      {"run p.yaml clip.mp4 --stats http://127.0.0.1/r", "is a URL, and only the path of a local file"},
      {"run p.yaml clip.mp4 --results .", "is a folder"},
      {"run p.yaml clip.mp4 --results - --stats -", "both go to standard output"},
      {"run p.yaml clip.mp4 --results - --trace -", "the results and the trace both go to standard output"},
      {"run p.yaml clip.mp4 --results --resume", "give a file's name before --resume"},
      {"skerry ops run_model", "no step can use it"},
  };
  for (const auto& [command, message] : cases) EXPECT_THAT(shell(command), Ends(2, message)) << command;
  EXPECT_THAT(shell("skerry run --help").out, ::testing::HasSubstr("--results"));
}

TEST_F(BadInput, AWrongPipelineGivesOneMessageWithItsLine) {
  folder.write("types.yaml",
               "skerry: 1\ninputs: [frame]\nsteps:\n  one: {op: width, in: frame}\n"
               "  two: {op: width, in: one}\n  part: {op: trouble, in: frame.x}\noutputs: [two]");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"none.yaml", "none.yaml: cannot open it"},
      {"types.yaml", "types.yaml:5: step 'two': width: it takes an image"},
      {"types.yaml --set outputs=part", "types.yaml:6: step 'frame.x': "},
      {"p.yaml --set steps.size.backend=opencv", "p.yaml:5: step 'size'"},
      {"p.yaml --set 'inputs={frame: {kind: image, color: gray}}'", "p.yaml, setting inputs="},
      {"p.yaml --set steps.size.op=widht", "did you mean 'width'?"},
  };
  for (const std::string command : {"run ", "explain ", "bench "}) {
    for (const auto& [pipeline, message] : cases) {
      const Outcome done = shell(command + pipeline + " clip.mp4");
      EXPECT_THAT(done, Ends(2, message)) << command << pipeline;
      EXPECT_EQ(std::ranges::count(done.err, '\n'), 1) << done;
    }
  }
}

TEST_F(BadInput, AMissingOrBrokenModelOrVideoIsNamedAndLeavesNoFile) {
  ASSERT_THAT(shell("head -c 9000 \"$root\"/.deps/demo/face_landmark.tflite >cut.tflite; echo text >text.onnx; "
                    "echo text >text.mp4; : >empty.mp4; head -c 20 clip.mp4 >cut.mp4"),
              Ends(0, ""));
  const auto check = [&](const std::string& arguments, const std::string& name) {
    const Outcome done = shell("run " + arguments + " --results o.jsonl --save picture=o.mp4");
    EXPECT_THAT(done, AnyOf(Ends(1, name), Ends(2, name))) << arguments;
    EXPECT_EQ(done.err.rfind("skerry: "), 0U) << done;
    EXPECT_FALSE(exists("o.jsonl") || exists("o.mp4")) << arguments;
  };
  for (const std::string video : {"none.mp4", "text.mp4", "empty.mp4", "cut.mp4"}) check("p.yaml " + video, video);
  for (const std::string model : {"none.onnx", "text.onnx", "cut.tflite"}) {
    folder.write("m.yaml", "skerry: 1\ninputs: [frame]\nmodels:\n  net: {path: " + model +
                               "}\nsteps:\n  picture: {op: infer, in: frame, model: net}\noutputs: [picture]");
    check("m.yaml clip.mp4", "m.yaml:4: model 'net': ");
    check("m.yaml clip.mp4", model);
  }
}

TEST_F(BadInput, ACutVideoGivesTheFramesThatItHas) {
  const Outcome done = shell(
      "ffmpeg -v error -i clip.mp4 -c copy -movflags faststart whole.mp4; "
      "head -c 300000 whole.mp4 >cut.mp4; run p.yaml cut.mp4 --save picture=o.mp4");
  EXPECT_THAT(done, Ends(1, "cut.mp4"));
  EXPECT_THAT(frames_in("o.mp4"), AllOf(::testing::Gt(30), ::testing::Lt(120)));
}

TEST_F(BadInput, ABrokenFirstPictureOfAFolderIsOnlyThatFramesError) {
  picture("in/2.png", 5);
  folder.write("in/1.png", contents("in/2.png").substr(0, 40));
  folder.write("in/notes.txt", "");
  const Outcome done = shell("run p.yaml in --results -");
  EXPECT_THAT(done, AllOf(Ends(1, "1.png"), Ends(1, "notes.txt"), Ends(1, "1 error")));
  ASSERT_EQ(done.lines().size(), 2U);
  EXPECT_EQ(done.lines()[1]["outputs"]["size"], 5);
}

TEST_F(BadInput, EachOfSeveralUselessInputsIsNamed) {
  for (const std::string name : {"a/first.png", "b/second.png"}) folder.write(name, "text");
  EXPECT_THAT(shell("run p.yaml a none.mp4 b --results o.jsonl"),
              AllOf(Ends(1, "first.png"), Ends(1, "none.mp4"), Ends(1, "second.png")));
  EXPECT_EQ(shell("cat o.jsonl").lines().size(), 3U);
}

TEST_F(BadInput, APipelineThatFitsSomeInputsIsStatus1InAnyOrderAndOneThatFitsNoneIs2) {
  picture("small.png", 5);
  picture("large.png", 9);
  const std::string command = "run p.yaml --backends opencv --set 'steps.slow={op: crop, in: frame, size: [8, 4]}' ";
  for (const std::string inputs : {"small.png large.png", "large.png small.png"})
    EXPECT_THAT(shell(command + inputs), Ends(1, "1 frame of 2 sources"));
  for (const std::string inputs : {"small.png", "small.png small.png"})
    EXPECT_THAT(shell(command + inputs), Ends(2, "step 'slow'"));
}

TEST_F(BadInput, NothingThatIsReadIsOverwrittenByAnyOfItsNames) {
  picture("in/1.png", 5);
  folder.write("net.bin", "weights");
  const std::string sums = "cksum clip.mp4 p.yaml net.bin in/*";
  const std::string before = shell("ln -s clip.mp4 soft.mp4; ln clip.mp4 hard.mp4; ln -s . here; " + sums).out;
  for (const std::string arguments :
       {"clip.mp4 --save picture=clip.mp4", "clip.mp4 --save picture=soft.mp4", "soft.mp4 --save picture=hard.mp4",
        "clip.mp4 --results here/in/../clip.mp4", "clip.mp4 --stats p.yaml", "- --save picture=clip.mp4 <clip.mp4",
        "clip.mp4 --set 'models.net={path: net.xml}' --results net.bin", "clip.mp4 --save 'picture={source}.mp4'",
        "in --results in/1.png", "in --save 'picture=in/{source}.png'", "clip.mp4 --results - >>clip.mp4",
        "clip.mp4 --results o.npy --save size=here/o.npy", "clip.mp4 --save size=o.npy --save picture=./o.npy",
        "clip.mp4 soft.mp4 --save 'picture={source}/../o.mp4'"})
    EXPECT_THAT(shell("run p.yaml " + arguments), Ends(2, "would overwrite")) << arguments;
  EXPECT_THAT(shell("mkdir links; ln -s ../in/1.png links; run p.yaml links --save 'picture=in/{source}.png'"),
              Ends(2, "it is an input"));
  EXPECT_EQ(shell(sums).out, before);
}

TEST_F(BadInput, APictureOrAVideoIsNeverReplacedByAFileOfAnotherKind) {
  picture("1.PNG", 5);
  const std::string before = shell("cksum 1.PNG clip.mp4").out;
  for (const std::string command : {"run p.yaml clip.mp4 --results 1.PNG", "run p.yaml --stats clip.mp4 1.PNG",
                                    R"(skerry build --plugin "$plugin" p.yaml -o clip.mp4 1.PNG)"})
    EXPECT_THAT(shell(command), Ends(2, "is a name for a picture or a video")) << command;
  EXPECT_EQ(shell("cksum 1.PNG clip.mp4").out, before);
}

TEST_F(BadInput, MessagesStayOutOfFilesWhenStandardErrorIsClosed) {
  picture("in/1.png", 5);
  folder.write("in/2.png", "text");
  EXPECT_EQ(shell("run p.yaml in --results o.jsonl 2>&-; cat o.jsonl").lines().size(), 2U);
}

TEST_F(BadInput, StatsThatCannotBeWrittenEndTheRunAtItsStart) {
  const Outcome done = shell("run p.yaml clip.mp4 --results - --stats /proc/s.json");
  EXPECT_THAT(done, Ends(1, "/proc/s.json"));
  EXPECT_EQ(done.out, "");
}

TEST_F(BadInput, ANameDoesNotSteerTheTerminal) {
  EXPECT_THAT(shell(R"(explain p.yaml clip.mp4 --set 'steps.size.island="\e[2J"')").out,
              ::testing::HasSubstr("island \\x1b[2J on"));
}

TEST_F(BadInput, OddNamesOfFilesAndStepsStayText) {
  const std::string name = "a \"b\" \\n <x>, {y} %d 顔";
  const std::string quoted = "'" + name + "'";
  folder.write(name + "/p.yaml", "skerry: 1\ninputs: [frame]\nsteps:\n  " + quoted +
                                     ": {op: width, in: frame, island: " + quoted + "}\noutputs: [" + quoted + "]");
  picture("1.png", 5);
  std::filesystem::rename(folder / "1.png", folder / name + "/-%d.png");
  const Outcome done =
      shell("cd " + quoted + "; run --results - --stats ../s.json --trace ../t.json -- \"$PWD\"/p.yaml -%d.png");
  ASSERT_THAT(done, Ends(0, "1 frame"));
  EXPECT_EQ(done.lines().at(0)["source"], "-%d.png");
  EXPECT_EQ(done.lines().at(0)["outputs"][name], 5);
  EXPECT_THAT(Json::parse(contents("s.json")).dump(), ::testing::HasSubstr(Json(name).dump()));
  EXPECT_THAT(Json::parse(contents("t.json")).dump(), ::testing::HasSubstr(Json(name).dump()));
}

TEST_F(BadInput, AFailedWriteEndsItsOwnOutputAndKeepsTheEarlierFile) {
  folder.write("o.mp4", "earlier");
  const Outcome cut_off = shell("run p.yaml clip.mp4 --set steps.slow.sleep=100 --results - | head -1");
  EXPECT_THAT(cut_off, AllOf(Ends(1, "has closed it"), ::testing::Not(Ends(1, "120 frames"))));
  EXPECT_THAT(shell("run p.yaml clip.mp4 --save picture=whole.mp4 --results /dev/full"), Ends(1, "No space left"));
  EXPECT_EQ(frames_in("whole.mp4"), 120);
  EXPECT_THAT(shell("ulimit -f 8; run p.yaml clip.mp4 --save picture=o.mp4"), Ends(1, "o.mp4"));
  EXPECT_THAT(shell("run p.yaml clip.mp4 --frames 1 --stats /dev/full"), Ends(1, "No space left"));
  folder.write("o.json", "earlier");
  for (const std::string option : {"--stats", "--trace", "--results"})
    EXPECT_THAT(shell("(ulimit -f 0; run p.yaml clip.mp4 " + option + " o.json) 2>&1 | cat >&2"),
                Ends(1, "File too large"));
  EXPECT_THAT(shell("skerry ops >/dev/full"), Ends(1, "standard output"));
  EXPECT_EQ(contents("o.mp4") + contents("o.json"), "earlierearlier");
  EXPECT_EQ(shell("ls -A").out, "clip.mp4\no.json\no.mp4\np.yaml\nwhole.mp4\n");
}

}
}
