// Video must look as it does in a player: HDR, odd colour tags, wide pixels and fields.
#include "core/fail.hpp"
#include "io/frame_tags.hpp"
#include "media.hpp"
#include "support/turned_copy.hpp"

namespace skerry::test {
namespace {

using namespace testing;

class VideoPixels : public MediaTest {
 protected:
  /// A lossless file, of what this FFmpeg filter graph makes. The tags are for the filter `setparams`, since FFmpeg 7
  /// takes `-colorspace` and its kin for a request to convert.
  std::string made(const std::string& graph, const std::string& name, const std::string& tags) const {
    return ffmpeg(fmt::format("-f lavfi -i \"{}\" -vf setparams={} -c:v ffv1", graph, tags), name);
  }

  /// Ordinary colours, up to 70% of white, as HDR of these primaries and this layout.
  std::string hdr(const std::string& transfer, const std::string& primaries, const std::string& layout) const {
    return made(fmt::format("{},zscale=tin=709:pin=709:min=709:rin=tv:t={}:p={}:m=2020_ncl:r=tv:npl=203,format={}",
                            colours, transfer, primaries, layout),
                "hdr.mkv", fmt::format("color_trc={}:color_primaries={}:colorspace=bt2020nc", transfer, primaries));
  }

  /// Wider than a span, and smooth, so that subsampling changes little.
  static constexpr const char* colours =
      "nullsrc=s=300x18:d=0.04,format=yuv444p,geq=lum=70+X/4:cb=128+16*sin(X/40):cr=128+16*cos(X/30+Y/9)";
};

TEST_F(VideoPixels, HdrGivesOrdinaryColoursBack) {
  for (const auto& [transfer, primaries, layout, plain] :
       {std::tuple("arib-std-b67", "bt2020", "yuv420p10le", "yuv420p"),
        {"smpte2084", "bt2020", "yuv444p12le", "yuv444p"},
        {"smpte2084", "smpte432", "yuv422p10le", "yuv422p"},
        {"arib-std-b67", "bt709", "yuv420p", "yuv420p"}}) {
    const Frame frame = read_all(hdr(transfer, primaries, layout)).frames.at(0);
    const Image wanted = first_image(made(fmt::format("{},format={}", colours, plain), "sdr.mkv", "colorspace=bt709"));
    EXPECT_LE(max_difference(frame.data, wanted), 3) << transfer << primaries << layout;
    EXPECT_EQ(std::tuple(frame.tags->transfer, frame.tags->primaries), std::tuple(AVCOL_TRC_BT709, AVCOL_PRI_BT709));
  }
}

TEST_F(VideoPixels, HighlightsAreRolledOffAndNotClipped) {
  const Image ramp = first_image(
      made("nullsrc=s=877x3:d=0.04,format=yuv420p10le,geq=lum=64+X:cb=512:cr=512", "a.mkv", "color_trc=smpte2084"));
  const std::span levels(ramp.row(2), 877);
  EXPECT_TRUE(std::ranges::is_sorted(levels));
  EXPECT_EQ(std::tuple(levels.front(), levels.back()), std::tuple(16, 235));
  // Reference white, and 1000 cd/m².
  EXPECT_NEAR(levels[509], 216, 1);
  EXPECT_NEAR(levels[659], 232, 1);
  EXPECT_THAT(ramp.tensor(1).numbers(), Each(128));
}

TEST_F(VideoPixels, GrayHdrIsAsBrightAsColouredHdr) {
  const auto level = [&](const std::string& layout) {
    return first_image(made(fmt::format("nullsrc=s=16x16:d=0.04,format={},geq=lum=300:cb=512:cr=512", layout), "a.mkv",
                            "color_trc=smpte2084:range=tv"))
        .row(0)[0];
  };
  EXPECT_EQ(level("gray10le"), level("yuv444p10le"));
}

TEST_F(VideoPixels, HdrStaysAsItIsOnRequest) {
  const Frame frame = read_all(hdr("arib-std-b67", "bt2020", "yuv420p10le"), {.tone_map = false}).frames.at(0);
  EXPECT_EQ(to_string(frame.data.image().format()), "i420 u16 bt2020 limited");
  EXPECT_EQ(frame.tags->transfer, AVCOL_TRC_ARIB_STD_B67);
}

TEST_F(VideoPixels, GrayInLimitedRangeIsStretched) {
  for (const auto& [layout, scale] : {std::pair("gray", 1), {"gray10le", 4}}) {
    const std::string graph = fmt::format("nullsrc=s=3x2:d=0.04,format={},geq=lum=(16+X*219/2)*{}", layout, scale);
    const Image limited = first_image(made(graph, "a.mkv", "range=tv"));
    EXPECT_THAT(limited.tensor().numbers(), Pointwise(DoubleNear(0.5), {0.0, 127.5, 255.0, 0.0, 127.5, 255.0}));
    EXPECT_EQ(first_image(made(graph, "b.mkv", "range=pc")).row(0)[0], 16);
  }
}

TEST_F(VideoPixels, AMatrixThatKernelsLackIsRefused) {
  EXPECT_THAT(read_all(clip("a.mkv", 1, "-bsf:v h264_metadata=matrix_coefficients=8")).error,
              AllOf(HasSubstr("ycgco"), HasSubstr("zscale")));
}

TEST_F(VideoPixels, FramesKnowTheirPixelsShape) {
  const std::string wide = clip("a.mp4", 1, "-vf setsar=2");
  EXPECT_EQ(first_image(wide).size(), (Size{64, 48}));
  EXPECT_EQ(first_image(wide).pixel_aspect(), 2);
  EXPECT_EQ(first_image(ffmpeg("-i a.mp4 -c copy", "a.ts")).pixel_aspect(), 2);
  EXPECT_EQ(first_image(ffmpeg("-i a.mp4 -c copy -aspect 2:3", "a.mkv")).pixel_aspect(), 0.5);
  EXPECT_EQ(first_image(ffmpeg(turned_copy("a.mp4", 90), "turned.mp4")).pixel_aspect(), 0.5);
  EXPECT_EQ(first_image(clip("b.mp4", 1, "-vf setsar=1280/1281:max=2000")).pixel_aspect(), 1);
}

TEST_F(VideoPixels, FieldsAreJoinedAsFfmpegDoesOnRequest) {
  const auto expect_same = [](const Reading& got, const Reading& wanted) {
    ASSERT_EQ(got.times(), wanted.times());
    for (std::size_t i = 0; i < got.frames.size(); ++i)
      EXPECT_EQ(max_difference(got.frames[i].data, wanted.frames[i].data), 0) << i;
  };
  // The filter's pixels differ between versions, so this must be the program of the libraries in use.
  const auto joined_by_ffmpeg = [this](const std::string& name) {
    shell("${SKERRY_TEST_FFMPEG:-ffmpeg} -v error -nostdin -y -i " + name + " -vf bwdif=send_frame -c:v ffv1 b.mkv");
    return read_all(folder / "b.mkv");
  };
  for (const auto& [order, tag] : {std::pair("tff", AV_FIELD_TT), {"bff", AV_FIELD_BB}}) {
    const std::string path =
        ffmpeg(fmt::format("-f lavfi -i testsrc2=s=64x48:r=50:d=0.4,interlace={}:off -flags +ilme+ildct -top {}", order,
                           int{tag == AV_FIELD_TT}),
               "a.mkv");
    const Reading wanted = joined_by_ffmpeg("a.mkv");
    const Reading combed = read_all(path);
    EXPECT_EQ(combed.frames.at(4).tags->fields, tag);
    EXPECT_GT(max_difference(combed.frames.at(2).data, wanted.frames.at(2).data), 20);
    const Reading joined = read_all(path, {.deinterlace = Deinterlace::tagged});
    expect_same(joined, wanted);
    EXPECT_EQ(joined.frames.at(4).tags->fields, AV_FIELD_PROGRESSIVE);
    expect_same(read_all(path, {.rate = 5, .deinterlace = Deinterlace::tagged}),
                {{wanted.frames[0], wanted.frames[5]}});
  }
  const std::string untagged = clip("c.mp4", 3);
  expect_same(read_all(untagged, {.deinterlace = Deinterlace::tagged}), read_all(untagged));
  expect_same(read_all(untagged, {.deinterlace = Deinterlace::always}), joined_by_ffmpeg("c.mp4"));
}

TEST_F(VideoPixels, DeinterlacingFollowsAChangeOfSize) {
  clip("a.ts", 4, "-c:v libx264 -flags +ilme+ildct");
  clip("b.ts", 3, "-c:v libx264 -s 32x32 -flags +ilme+ildct -output_ts_offset 1");
  shell("cat a.ts b.ts > both.ts");
  const Reading reading = read_all(folder / "both.ts", {.deinterlace = Deinterlace::tagged});
  EXPECT_EQ(reading.times(), read_all(folder / "both.ts").times());
  ASSERT_THAT(reading.frames, SizeIs(7));
  EXPECT_EQ(reading.frames[3].data.image().width(), 64);
  EXPECT_EQ(reading.frames[4].data.image().width(), 32);
}

}
}
