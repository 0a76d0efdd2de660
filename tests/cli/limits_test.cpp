// Each limit of docs/limits.md, with the process held to 2 GB of address space and 20 s of processor time.
#include <fmt/core.h>

#include <filesystem>

#include "io/npy.hpp"
#include "program.hpp"

namespace skerry::test {
namespace {

class Limits : public ProgramTest {
 protected:
  Outcome capped(const std::string& pipeline, const std::string& inputs = "clip.mp4") const {
    folder.write("q.yaml", pipeline);
    return shell("ulimit -v 2000000 -t 20; skerry run q.yaml --threads 2 --frames 1 --backends opencv --results - " +
                 inputs);
  }

  /// Its elements are `one`, again and again, or else zeros that take no room on the disk.
  void array(const std::string& name, DType dtype, const Shape& shape, std::string_view one = {}) const {
    std::string bytes = io::npy_header(dtype, std::span(shape.begin(), shape.end()));
    const std::size_t size = bytes.size() + (shape.elements() * size_of(dtype));
    while (!one.empty() && bytes.size() < size) bytes += one;
    std::filesystem::resize_file(folder.write(name, bytes), size);
  }

  void boxes(const std::string& name, std::int64_t count) const {
    constexpr std::array box{1.0F, 1.0F, 9.0F, 9.0F};
    array(name, DType::f32, {count, 4}, {reinterpret_cast<const char*>(box.data()), sizeof box});
  }
};

const std::string start = "skerry: 1\ninputs: [frame]\n";
const std::string nothing = start + "outputs: [frame]";

std::string on_regions(const std::string& step) {
  return "skerry: 1\ninputs: [frame, boxes]\noutputs: [out]\nsteps:\n  found: {op: to_regions, in: boxes}\n  " + step;
}

TEST_F(Limits, OnPixels) {
  array("huge.npy", DType::u8, {30'000, 30'000, 3});
  EXPECT_THAT(capped(nothing, "huge.npy"), Ends(1, "limit of 210 million pixels"));
  folder.write("huge.pgm", "P5 15000 15000 255\n" + std::string(1000, 'x'));
  EXPECT_THAT(capped(nothing, "huge.pgm"), Ends(1, "210 million pixels"));
  folder.write("huge.y4m", "YUV4MPEG2 W15000 H15000 F25:1 C420\nFRAME\n");
  EXPECT_THAT(capped(nothing, "huge.y4m"), Ends(1, "limit of 80 million pixels"));
  EXPECT_THAT(capped(start + "steps: {out: {op: resize, in: frame, size: 40000}}\noutputs: [out]"), Ends(2, "32766"));
}

TEST_F(Limits, OnTheBytesOfAValue) {
  array("huge.npy", DType::f32, {50'000, 50'000});
  EXPECT_THAT(capped(nothing, "huge.npy"), Ends(1, "limit of 8 GiB"));
  boxes("boxes.npy", 10'000);
  EXPECT_THAT(
      capped(on_regions("out: {op: to_tensor, in: frame, region: found, size: 640, color: rgb}"), "clip.mp4 boxes.npy"),
      Ends(1, "10000 entries of tensor f32 1x3x640x640 are over the limit of 8 GiB"));
}

TEST_F(Limits, OnRegions) {
  boxes("boxes.npy", 100'001);
  EXPECT_THAT(capped(on_regions("out: {op: pick, in: found}"), "clip.mp4 boxes.npy"), Ends(1, "limit of 100000"));
  boxes("boxes.npy", 100'000);
  EXPECT_THAT(capped(on_regions("out: {op: pick, in: found}"), "clip.mp4 boxes.npy"), Ends(0, "1 frame"));
  EXPECT_THAT(
      capped(on_regions("ids: {op: track, in: found}\n  out: {op: pick, in: ids}"), "clip.mp4 boxes.npy --frames 2"),
      Ends(1, "limit of 3000"));
}

TEST_F(Limits, OnPipelineFiles) {
  std::string steps = start + "steps:\n";
  for (int i = 0; i < 200'000; ++i) steps += fmt::format(" s{}: x\n", i);
  EXPECT_THAT(capped(steps), Ends(2, "more steps than the limit of 200000"));

  std::string aliases = "a0: &a0 x\n";
  for (int i = 1; i < 30; ++i) aliases += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}]\n", i, i - 1);
  EXPECT_THAT(capped(aliases), Ends(2, "more values than the limit of 4000000"));
  EXPECT_THAT(capped(std::string(1'000'000, '[')), Ends(2, "limit of 32"));
  EXPECT_THAT(capped(std::string(65 << 20, '#')), Ends(2, "limit of 64 MiB"));
  std::filesystem::resize_file(folder.write("long.txt", ""), std::uintmax_t{3} << 30);
  EXPECT_THAT(capped(start + "models: {m: {path: m.onnx, labels: long.txt}}\n"
                             "steps: {out: {op: infer, in: frame, model: m}}\noutputs: [out]"),
              Ends(2, "the limit for labels"));
  EXPECT_THAT(capped(nothing, "long.txt"), Ends(2, "the limit for a list of pictures"));
}

TEST_F(Limits, RunningOutOfMemoryBelowThemIsAMessage) {
  array("large.npy", DType::f32, {30'000, 30'000});
  EXPECT_THAT(capped(nothing, "large.npy"), Ends(1, "out of memory"));
}

TEST_F(Limits, RunningOutOfThreadsIsAMessage) {
  folder.write("q.yaml", nothing);
  EXPECT_THAT(shell("ulimit -v 2000000 -s 8192; skerry run q.yaml clip.mp4 --threads 1024 --results -"),
              Ends(1, "cannot start another thread"));
}

}  // namespace
}  // namespace skerry::test
