// What a job refuses to write.
#include "fixture.hpp"

namespace skerry::test {
namespace {

using namespace testing;
using Guard = JobFixture;

TEST_F(Guard, RefusesNamesThatCollideBeforeAnythingIsWritten) {
  std::filesystem::create_directories(folder / "x");
  std::filesystem::create_directories(folder / "y");
  const std::vector<FeedSpec> feeds{video("x/c.mp4", 2), video("y/c.mp4", 2)};
  folder.write("r.jsonl", "earlier");
  const auto error_with = [&](const std::vector<FeedSpec>& some, const std::string& name) {
    return error_of([&] { run(some, {.results = folder / "r.jsonl", .saves = {{"frame", folder / name}}}); });
  };
  EXPECT_THAT(error_with(feeds, "{source}_{frame}.png"), HasSubstr("would both be written"));
  EXPECT_THAT(error_with({feeds[0]}, "x/{source}.mp4"), HasSubstr("an input"));
  EXPECT_THAT(error_with({feeds[0]}, "one.png"), HasSubstr("a picture holds one frame"));
  EXPECT_THAT(files(), ElementsAre("r.jsonl", "x/c.mp4", "y/c.mp4"));
  EXPECT_EQ(contents("r.jsonl"), "earlier");
}

TEST_F(Guard, SeesThePicturesOfTwoFoldersCollideAfterTheirFirst) {
  for (const char* name : {"u/1.png", "u/2.png", "v/0.png", "v/2.png"}) png(name, 8);
  EXPECT_EQ(run({folder / "u", folder / "v"}, {.saves = {{"frame", folder / "out/{source}_{frame}.png"}}}).errors, 1);
}

TEST_F(Guard, KeepsOutputsOffWhatAPlaylistNames) {
  const std::string target = video("media/it's 1.mp4", 1);
  const std::string before = contents("media/it's 1.mp4");
  folder.write("media/inner.txt0", "ffconcat version 1.0\n  file\t'it'\\''s 1.mp4'\nfile inner.txt0\n");
  for (const std::string& playlist :
       {folder / "media/inner.txt0", folder.write("outer", "ffconcat version 1.0\r\nfile media/inner.txt0\r\n"),
        folder.write("a.m3u8", "#EXTM3U\n#EXTINF:1,\nmedia/it's 1.mp4\r\n"),
        folder.write("b.m3u8", "#EXTM3U\n#EXT-X-MAP:URI=\"file:" + target + "\"\n"),
        folder.write("a.mpd", R"(<MPD><BaseURL>media/</BaseURL><SegmentTemplate media="$Id$ $Number$.mp4"/></MPD>)")}) {
    EXPECT_THAT(error_of([&] { run({playlist}, {.saves = {{"frame", target}}}); }), HasSubstr("it is an input"))
        << playlist;
    EXPECT_THAT(error_of([&] { save("frame", target, {.source = {.path = playlist}}); }), HasSubstr("it is an input"));
  }
  EXPECT_EQ(contents("media/it's 1.mp4"), before);
  const std::string other = folder.write("media/other.mp4", "earlier");
  EXPECT_EQ(error_of([&] { save("frame", other, {.source = {.path = folder / "a.mpd"}}); }), "no error");
}

TEST_F(Guard, KeepsOneFeedsOutputOffWhatAnotherReads) {
  const std::string before = contents(png("out/a.png", 7));
  const std::vector<FeedSpec> feeds{png("a.png", 5), folder.write("list.txt", "out/a.png")};
  EXPECT_THAT(error_of([&] { run(feeds, {.saves = {{"frame", folder / "out/{source}.png"}}}); }),
              HasSubstr("it is an input"));
  EXPECT_EQ(contents("out/a.png"), before);

  const std::string own = folder.write("p.yaml", "");
  EXPECT_THROW(run({folder / "a.png"}, {.stats = own, .protect = {own}}), UsageError);
  EXPECT_THROW(check_output_path(own, {own}), UsageError);
}

TEST_F(Guard, SaysThatNoFileTakesAUrl) {
  const std::string input = png("a.png", 5);
  for (const std::string url : {"http://me:hush@127.0.0.1/a", "mqtt+ssl://127.0.0.1/a", "file:///a"}) {
    const auto refused = AllOf(HasSubstr("is a URL, and only the path of a local file"), Not(HasSubstr("hush")));
    for (const JobOptions& options : std::vector<JobOptions>{{.saves = {{"frame", url}}},
                                                             {.saves = {{"frame", url + "{frame}.png"}}},
                                                             {.stats = url},
                                                             {.trace = url},
                                                             {.dump = url}})
      EXPECT_THAT(error_of([&] { run({input}, options); }), refused);
    EXPECT_THAT(error_of([&] { save_results(url); }), refused);
    EXPECT_THAT(error_of([&] { check_output_path(url, {}); }), refused);
  }
}

TEST_F(Guard, RefusesWrongOptionsBeforeItWritesAnything) {
  const std::string input = png("a.png", 5);
  const auto error = [&](std::vector<FeedSpec> feeds, const SaveSpec& saved) {
    return error_of([&] { run(feeds, {.results = folder / "r.jsonl", .saves = {saved}}); });
  };
  EXPECT_THAT(error({input}, {"fram", folder / "o.png"}), HasSubstr("did you mean 'frame'?"));
  EXPECT_THAT(error({input}, {"frame", folder / "none/o.png"}), HasSubstr("its folder does not exist"));
  EXPECT_THAT(error({input, input}, {"frame", folder / "o.png"}), HasSubstr("put {source} in its name"));
  EXPECT_THAT(error({FeedSpec()}, {"frame", folder / "o.png"}), HasSubstr("give one for each"));
  EXPECT_THAT(files(), ElementsAre("a.png"));
}

}
}
