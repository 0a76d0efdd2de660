// Files, HLS and DASH from servers that fail, and the certificates of those servers.
#include "core/fail.hpp"
#include "io/ffmpeg/versions.hpp"
#include "io/live/dash_manifest.hpp"
#include "io/live/pacer.hpp"
#include "peers.hpp"

namespace skerry::test {
namespace {

using namespace testing;

/// 50 frames, in five segments of ten.
constexpr const char* hls = "-c:v libx264 -g 10 -sc_threshold 0 -hls_time 0.4 -hls_list_size 0";
constexpr const char* dash = "-c:v libx264 -g 10 -sc_threshold 0 -seg_duration 0.4";

class Served : public MediaTest {
 protected:
  std::string url(const std::string& name) const { return "http://" + server.address() + "/" + name; }
  /// The playlist `a.m3u8` while it was live, and had so many segments.
  void write_live(const std::string& name, int segments) const {
    const std::string whole = contents_of(folder / "a.m3u8");
    folder.write(name, whole.substr(0, whole.find(fmt::format("a{}.ts\n", segments - 1)) + 6));
  }

  Peer server{folder, web_server()};
};

TEST_F(Served, AFileGoesOnFromWhereItsConnectionDropped) {
  const std::size_t size =
      contents_of(clip("a.mp4", 200, "-qscale:v 2 -vf noise=alls=9:allf=t -c:v mpeg4 -movflags faststart")).size();
  const Reading local = read_all(folder / "a.mp4");
  const Peer without_ranges(folder, web_server("--no-ranges"));
  folder.write("a.mp4.script", fmt::format("cut {}\n503\n", size / 2));
  for (const std::string& address : {server.address(), without_ranges.address()}) {
    const Reading reading = read_all("http://" + address + "/a.mp4");
    ASSERT_TRUE(are_unbroken(reading, 200));
    for (int i = 0; i < 200; ++i) ASSERT_EQ(max_difference(reading.frames[i].data, local.frames[i].data), 0) << i;
  }
  folder.write("a.mp4.script", fmt::format("always cut {}", size / 5));
  EXPECT_TRUE(are_unbroken(read_all(url("a.mp4")), 200));
  EXPECT_THAT(read_all(url("a.mp4"), {.reconnect = Reconnect::never}).error, HasSubstr("the connection was lost"));

  shell("cp a.mp4 b.mp4");
  clip("other.mp4", 300, "-qscale:v 2 -c:v mpeg4");
  folder.write("b.mp4.script", fmt::format("cut {}\nalways serve other.mp4", size / 2));
  EXPECT_THAT(read_all(url("b.mp4")).error, HasSubstr("it changed on the server"));
}

TEST_F(Served, ChoosingFramesDoesNotCountALeapOfTheClock) {
  clip("a.ts", 25, "-output_ts_offset 600 b.ts");
  shell("cat b.ts a.ts > joined.ts");
  EXPECT_EQ(read_all(url("joined.ts"), {.start = 0.8, .end = 1.6}).frames.size(), 20);
}

TEST_F(Served, EachKindOfRecordingIsWholeThoughItsRequestsFailOnce) {
  folder.write("key", "0123456789abcdef");
  folder.write("key.info", "key\nkey\n");
  const std::vector<std::array<std::string, 3>> kinds{
      {"ts.m3u8", hls, "ts2.ts"},
      {"mp4.m3u8", fmt::format("{} -hls_segment_type fmp4", hls), "mp42.m4s"},
      {"aes.m3u8", fmt::format("{} -hls_key_info_file key.info", hls), "aes2.ts"},
      {"ranges.m3u8", fmt::format("{} -hls_flags single_file", hls), "ranges.ts"},
      {"timeline.mpd", dash, "chunk-stream0-00003.m4s"},
      {"numbers.mpd", fmt::format("{} -use_timeline 0 -media_seg_name 'n$Number$.m4s'", dash), "n3.m4s"},
      {"times.mpd", fmt::format("{} -bf 0 -init_seg_name t.m4s -media_seg_name 't$Time$.m4s'", dash), "t10240.m4s"},
      {"list.mpd", fmt::format("{} -single_file 1", dash), "list-stream0.mp4"},
      {"webm.mpd", "-c:v libvpx-vp9 -g 10 -keyint_min 10 -seg_duration 0.4", "chunk-stream0-00003.webm"}};
  folder.write("key.script", "503\n");
  for (const auto& [name, options, segment] : kinds) {
    clip(name, 50, options);
    folder.write(segment + ".script", "503\ncut 600\n");
    const std::shared_ptr<Source> source = open(url(name));
    EXPECT_TRUE(are_unbroken(read_all(*source), 50)) << name;
    EXPECT_FALSE(source->info().live) << name;
    EXPECT_THAT(server.printed(), HasSubstr(fmt::format("GET /{0}\nGET /{0}\nGET /{0}\n", segment)));
  }
}

TEST_F(Served, ARecordingThatLacksASegmentGivesTheRestAndThenAnError) {
  clip("a.m3u8", 50, hls);
  clip("a.mpd", 50, dash);
  for (const auto& [name, segment] :
       {std::pair("a.m3u8", "a0.ts"), std::pair("a.m3u8", "a4.ts"), std::pair("a.mpd", "chunk-stream0-00003.m4s")}) {
    folder.write(std::string(segment) + ".script", "always 403");
    const Reading reading = read_all(url(name));
    EXPECT_EQ(reading.frames.size(), 40) << segment;
    EXPECT_THAT(reading.error, AllOf(HasSubstr("cannot fetch " + url(segment)), HasSubstr("403")));
    folder.write(std::string(segment) + ".script", "");
  }
}

TEST_F(Served, RepliesNeedNotStateTheirSize) {
  clip("a.m3u8", 50, hls);
  clip("a.mpd", 50, dash);
  clip("camera", 5, "-f mpjpeg");
  const std::string whole = contents_of(clip("a.mkv", 50));
  folder.write("a.mkv.script", fmt::format("serve a.mkv\ncut {}\n", whole.size() * 2 / 3));
  for (const std::string ending : {"chunked", "close"}) {
    const Peer sizeless(folder, web_server("--no-ranges --no-lengths " + ending));
    const std::string base = "http://" + sizeless.address();
    EXPECT_TRUE(are_unbroken(read_all(base + "/a.m3u8"), 50)) << ending;
    EXPECT_TRUE(are_unbroken(read_all(base + "/a.mpd"), 50)) << ending;
    EXPECT_TRUE(are_unbroken(read_all(base + "/a.mkv"), 50)) << ending;
    EXPECT_THAT(read_all(base + "/a.mkv").error, HasSubstr("damaged")) << ending;
    const Reading camera = read_all(base + "/camera", {.reconnect = Reconnect::never});
    EXPECT_EQ(std::pair(camera.frames.size(), camera.error.ends_with("was lost")), std::pair(std::size_t{5}, true));
  }
}

TEST_F(Served, AWebPageOrNothingInPlaceOfASegmentIsAFailure) {
  clip("a.m3u8", 50, hls);
  folder.write("empty", "");
  folder.write("page", "<!DOCTYPE html><p>Please try again");
  folder.write("a2.ts.script", "serve empty\nserve page\nserve a2.ts\nalways serve page");
  EXPECT_TRUE(are_unbroken(read_all(url("a.m3u8")), 50));
  EXPECT_THAT(read_all(url("a.m3u8"), {.reconnect = Reconnect::never}).error, HasSubstr("is a web page"));
}

TEST_F(Served, ARedirectedPlaylistFindsItsSegmentsAndDoesWithoutAVariant) {
  shell("mkdir moved");
  clip("moved/a.m3u8", 50, hls);
  folder.write("moved/all.m3u8",
               "#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=1\na.m3u8\n#EXT-X-STREAM-INF:BANDWIDTH=2\ngone.m3u8\n");
  folder.write("moved/gone.m3u8.script", "always 403");
  folder.write("watch.script", "redirect /moved/all.m3u8");
  EXPECT_TRUE(are_unbroken(read_all(url("watch")), 50));
}

TEST_F(Served, MissingVariantsAreAskedForOnceAndDoNotMakeARecordingLive) {
  clip("a.m3u8", 50, hls);
  folder.write("all.m3u8",
               fmt::format("#EXTM3U\n{0}x.m3u8\n{0}a.m3u8\n{0}y.m3u8\n", "#EXT-X-STREAM-INF:BANDWIDTH=1\n"));
  const std::shared_ptr<Source> source = open(url("all.m3u8"));
  EXPECT_TRUE(are_unbroken(read_all(*source), 50));
  EXPECT_FALSE(source->info().live);
  EXPECT_THAT(server.printed(), HasSubstr("GET /all.m3u8\nGET /x.m3u8\nGET /a.m3u8\nGET /y.m3u8\nGET /a0.ts\n"));
}

TEST_F(Served, APlaylistThatCannotBeFollowedSaysWhy) {
  clip("a.m3u8", 50, fmt::format("{} -hls_flags single_file", hls));
  const Peer without_ranges(folder, web_server("--no-ranges"));
  EXPECT_THAT(read_all("http://" + without_ranges.address() + "/a.m3u8").error, HasSubstr("a range of its bytes"));

  const std::string master = "#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=1\n";
  folder.write("endless.m3u8", "#EXTM3U" + std::string(33 << 20, '\n'));
  folder.write("all.m3u8", master + "endless.m3u8\n");
  for (const char* name : {"endless.m3u8", "all.m3u8"})
    EXPECT_THAT(read_all(url(name)).error, HasSubstr("longer than 32 MB")) << name;

  folder.write("variant.m3u8", master + "file:" + folder / "a.m3u8" + "\n");
  shell(fmt::format("sed 's|^a.ts|file:{}|' a.m3u8 >segments.m3u8", folder / "a.ts"));
  for (const char* name : {"variant.m3u8", "segments.m3u8"}) {
    const Reading reading = read_all(url(name));
    EXPECT_THAT(reading.frames, IsEmpty()) << name;
    EXPECT_THAT(reading.error, HasSubstr("'file' not on whitelist")) << name;
  }
}

TEST_F(Served, ALivePlaylistHasAGapForALostSegmentAndEndsWhenItSaysSo) {
  clip("a.m3u8", 50, hls);
  write_live("early", 3);
  folder.write("a.m3u8.script", "serve early\n");
  folder.write("a2.ts.script", "always 403");
  std::vector<std::string> notes;
  const Reading reading = read_all(url("a.m3u8"), {.note = [&](const std::string& note) { notes.push_back(note); }});
  ASSERT_EQ(reading.frames.size(), 40) << reading.error;
  EXPECT_EQ(reading.error, "");
  for (int i = 0; i < 40; ++i) EXPECT_NEAR(reading.frames[i].gap, i == 20 ? 0.44 : 0, 1e-3) << i;
  EXPECT_THAT(notes, ElementsAre(HasSubstr("cannot fetch " + url("a2.ts"))));
}

TEST_F(Served, ALivePlaylistRepeatsNoFrameAfterALoss) {
  clip("a.m3u8", 50, fmt::format("{} -vf noise=alls=30:allf=t", hls));
  write_live("early", 2);
  write_live("later", 3);
  folder.write("a.m3u8.script", "serve early\n403\n403\nalways serve later");
  const Reading reading = read_all(url("a.m3u8"), {.frames = 25, .ffmpeg = {{"analyzeduration", "100000"}}});
  const Reading local = read_all(folder / "a.m3u8");
  ASSERT_EQ(reading.frames.size(), 25) << reading.error;
  EXPECT_GT(reading.frames[20].gap, 0);
  for (int i = 0; i < 25; ++i) EXPECT_EQ(max_difference(reading.frames[i].data, local.frames[i].data), 0) << i;
}

TEST(Pacer, CatchesUpGentlyAndStartsAnewAfterAJump) {
  io::Pacer pacer(25);
  EXPECT_EQ(pacer.next(7, 100).due, 100);
  EXPECT_NEAR(pacer.next(7.04, 100).due, 100.04, 1e-9);
  EXPECT_EQ(pacer.next(7.08, 101).due, 101);
  EXPECT_NEAR(pacer.next(7.12, 101).due, 101.032, 1e-9);
  EXPECT_EQ(pacer.next(0, 102).gap, 0);
  EXPECT_NEAR(pacer.next(0.04, 102).due, 102.04, 1e-9);
  const io::Pacer::Turn after_jump = pacer.next(3600.04, 103);
  EXPECT_EQ(after_jump.due, 103);
  EXPECT_NEAR(after_jump.gap, 3600, 1e-9);
}

TEST(Dash, TheBestVideoOfThePresentPeriodInheritsItsAddresses) {
  const std::string manifest = R"(<MPD type="dynamic" availabilityStartTime="1970-01-01T01:00:10.5+01:00"
      timeShiftBufferDepth="PT6S"><BaseURL> ../media/ </BaseURL><Period id="old" start="PT0S"/>
    <Period start="PT1M"><AdaptationSet mimeType="audio/mp4"><Representation id="a" bandwidth="99"/></AdaptationSet>
      <AdaptationSet mimeType="video/mp4">
        <SegmentTemplate timescale="10" duration="20" media="$RepresentationID$/$Number%03d$.m4s?b=$Bandwidth$&amp;c"/>
        <Representation id="low" bandwidth="1"/>
        <Representation id="high" bandwidth="2"><SegmentTemplate startNumber="5"/></Representation>
      </AdaptationSet></Period><Period start="PT1H"/></MPD>)";
  const io::DashTrack track = io::DashTrack::parse(manifest, "http://me:p@w@127.0.0.1/live/a.mpd", 10.5 + 60 + 21.9);
  ASSERT_EQ(track.segments.size(), 3);
  EXPECT_EQ(track.request_for(track.segments.back()).url, "http://me:p%40w@127.0.0.1/media/high/014.m4s?b=2&c");

  const auto error_for = [](const std::string& inside) {
    const std::string text = R"(<MPD><Period><AdaptationSet contentType="video"><Representation>)" + inside +
                             "</Representation></AdaptationSet></Period></MPD>";
    return error_of([&] { io::DashTrack::parse(text, "http://127.0.0.1/a.mpd", 0); });
  };
  EXPECT_THAT(error_for("<BaseURL>file:///a.mp4</BaseURL>"), HasSubstr("not HTTP"));
  EXPECT_THAT(error_for("<open"), HasSubstr("not valid XML"));
  EXPECT_THAT(error_for(R"(<SegmentTemplate media="a"/>)"), HasSubstr("how long"));
  EXPECT_THAT(error_for(R"(<SegmentTemplate media="a"><SegmentTimeline><S d="1" r="2000000000"/></SegmentTimeline>
                           </SegmentTemplate>)"),
              HasSubstr("more than"));
}

class Certificates : public MediaTest {
 protected:
  void SetUp() override {
    if (io::ffmpeg_checks_host_names()) return;
    const Peer server(folder, web_server(good_certificate));
    EXPECT_THAT(error_of([&] { open(url(server, "a.ts"), verifying)->read(); }), HasSubstr("built with OpenSSL"));
    EXPECT_THAT(server.printed(), Not(HasSubstr("GET")));
    GTEST_SKIP() << "this FFmpeg cannot verify certificates";
  }

  /// Makes a certificate that signs itself, and gives the options of a server that has it.
  std::string certificate(const std::string& name, const std::string& host, bool trusted) const {
    shell(fmt::format(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN={0} -keyout {0}.key "
        "-addext subjectAltName={1} -out {0}.crt 2>&1 && cat {0}.key {0}.crt >{0}.pem && cat {0}.crt >>{2}",
        name, host, trusted ? "trusted.pem" : "/dev/null"));
    return "--certificate " + name + ".pem";
  }
  static std::string url(const Peer& server, const std::string& name) {
    return "https://" + server.address() + "/" + name;
  }

  const std::string good_certificate = certificate("good", "IP:127.0.0.1", true);
  const OpenOptions verifying{.reconnect = Reconnect::never,
                              .ffmpeg = {{"tls_verify", "1"}, {"ca_file", folder / "trusted.pem"}}};
};

TEST_F(Certificates, NoRequestReachesAServerThatIsNotTrustedOrHasAnotherName) {
  const Peer good(folder, web_server(good_certificate));
  const Peer unknown(folder, web_server(certificate("unknown", "IP:127.0.0.1", false)));
  const Peer misnamed(folder, web_server(certificate("misnamed", "DNS:elsewhere.invalid", true)));
  const Peer plain(folder, web_server());
  const std::string plain_base = "http://" + plain.address() + "/";
  folder.write("key", "0123456789abcdef");
  folder.write("key.info", "key\nkey\n");
  clip("a.m3u8", 20, fmt::format("{} -hls_key_info_file key.info", hls));
  clip("a.mpd", 20, dash);
  clip("a.ts", 20);

  // Each input starts at a sound server, and leads on to `base`.
  const auto inputs_leading_to = [&](const std::string& base) {
    shell(fmt::format(
        "sed 's|^a|{0}a|' a.m3u8 >segments.m3u8 && sed 's|URI=\"|&{0}|' a.m3u8 >keys.m3u8 && "
        "sed 's|<Period|<BaseURL>{0}</BaseURL>&|' a.mpd >segments.mpd && sed 's|media=\"|&{0}|' a.mpd >media.mpd",
        base));
    folder.write("variants.m3u8", "#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=1\n" + base + "a.m3u8\n");
    folder.write("moved.script", "always redirect " + base + "a.ts");
    std::vector<std::string> inputs;
    for (const char* name : {"moved", "segments.m3u8", "keys.m3u8", "variants.m3u8", "segments.mpd", "media.mpd"})
      inputs.push_back(url(good, name));
    if (base != plain_base)
      inputs.insert(inputs.end(), {base + "a.ts", plain_base + "moved", plain_base + "segments.m3u8"});
    return inputs;
  };
  for (const std::string& input : inputs_leading_to(plain_base))
    EXPECT_THAT(read_all(input, verifying).error, HasSubstr("leads to plain HTTP")) << input;
  folder.write("a0.ts.script", "always redirect " + plain_base + "a1.ts");
  EXPECT_THAT(read_all(url(good, "a.m3u8"), verifying).error, HasSubstr("leads to plain HTTP"));
  folder.write("a0.ts.script", "");
  EXPECT_THAT(plain.printed(), Not(HasSubstr("GET")));
  EXPECT_TRUE(are_unbroken(read_all(url(good, "moved")), 20));

  // An MP4 has its index last, so it is asked for more than once.
  clip("a.mp4", 200, "-qscale:v 1 -s 128x96 -vf noise=alls=60:allf=t -c:v mpeg4");
  folder.write("b.mp4.script", "serve a.mp4\nalways redirect " + plain_base + "a.mp4");
  EXPECT_THAT(read_all(url(good, "b.mp4"), verifying).frames, IsEmpty());
  EXPECT_TRUE(are_unbroken(read_all(url(good, "a.mp4"), verifying), 200));

  for (const std::string& input : inputs_leading_to(url(good, "")))
    EXPECT_TRUE(are_unbroken(read_all(input, verifying), 20)) << input;
  for (const Peer* bad : {&unknown, &misnamed}) {
    for (const std::string& input : inputs_leading_to(url(*bad, ""))) {
      const Reading reading = read_all(input, verifying);
      EXPECT_THAT(reading.frames, IsEmpty()) << input;
      EXPECT_THAT(reading.error, HasSubstr("certificate")) << input;
    }
    EXPECT_THAT(read_all(url(*bad, "a.ts"), {.ffmpeg = {{"ca_file", folder / "trusted.pem"}}}).frames, IsEmpty());
    EXPECT_THAT(bad->printed(), Not(HasSubstr("GET")));
  }
  EXPECT_TRUE(are_unbroken(read_all(url(unknown, "a.ts")), 20));

  // Neither does a file that is resumed, nor a reader that makes its own requests.
  OpenOptions resuming = verifying;
  resuming.reconnect = Reconnect::after_loss;
  shell("cp a.ts b.ts");
  folder.write("b.ts.script", "cut 5000\nredirect " + url(misnamed, "a.ts") + "\nalways 403");
  EXPECT_THAT(read_all(url(good, "b.ts"), resuming).error, HasSubstr("403"));
  folder.write("list", "ffconcat version 1.0\nfile b.ts\n");
  EXPECT_NE(read_all(url(good, "list"), verifying).error, "");
  OpenOptions remote = verifying;
  remote.ffmpeg["protocol_whitelist"] = "file,crypto,https,tls,tcp";
  EXPECT_THROW(open(folder / "segments.m3u8", remote), UsageError);
  EXPECT_THAT(misnamed.printed(), Not(HasSubstr("GET")));
}

TEST_F(Certificates, RtmpsIsVerifiedAndWhatCannotBeIsRefusedUntouched) {
  const int port = free_port();
  const std::string relay = fmt::format(" --relay {}", port);
  const Peer bad(folder, web_server(certificate("misnamed", "DNS:elsewhere.invalid", true) + relay));
  const Peer good(folder, web_server(good_certificate + relay));
  EXPECT_THAT(read_all("rtmps://" + bad.address() + "/live/door", verifying).error, HasSubstr("certificate"));
  const Peer encoder(folder, sender(fmt::format("-f flv -listen 1 rtmp://127.0.0.1:{}/live/door", port)));
  for (const std::string start : {"rtsps://", "rtsp://", "rtmp://", "rtmps://me:pw@"})
    EXPECT_THROW(open(start + bad.address() + "/live/door", verifying)->read(), UsageError) << start;
  EXPECT_THAT(read_all(url(good, "a.ts"), {.ffmpeg = {{"ca_file", folder / "none"}}}).error, HasSubstr("`ca_file`"));

  OpenOptions patient = verifying;
  patient.frames = 5;
  patient.reconnect = Reconnect::always;
  EXPECT_TRUE(are_unbroken(read_all("rtmps://" + good.address() + "/live/door", patient), 5));
  EXPECT_THAT(bad.printed(), Not(HasSubstr("RELAYED")));
}

}
}
