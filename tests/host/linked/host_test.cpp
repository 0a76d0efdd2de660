// A program that uses FFmpeg and OpenCV itself, beside Skerry.

#include <gmock/gmock.h>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <opencv2/core/parallel/parallel_backend.hpp>
#include <opencv2/core/utility.hpp>

#include "skerry/skerry.hpp"

extern "C" {
#include <libavutil/log.h>
}

// OpenCV exports this, but declares it in a private header.
namespace cv {
const char* currentParallelFramework();  // NOLINT(readability-identifier-naming)
}

namespace {

namespace fs = std::filesystem;
namespace sk = skerry;
using testing::HasSubstr;

class Host : public testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(mkdtemp(folder_.data()), nullptr); }
  void TearDown() override {
    fs::remove_all(folder_);
    av_log_set_callback(av_log_default_callback);
    av_log_set_level(AV_LOG_INFO);
    cv::parallel::setParallelForBackend(std::shared_ptr<cv::parallel::ParallelForAPI>());
    cv::setNumThreads(-1);
  }

  std::string clip(const std::string& name, const std::string& options = "") const {
    std::string path = folder_ + "/" + name;
    const std::string command =
        "ffmpeg -nostdin -v error -f lavfi -i testsrc2=s=64x48:d=2 -g 10 " + options + " " + path;
    EXPECT_EQ(std::system(command.c_str()), 0);  // NOLINT(bugprone-command-processor)
    return path;
  }

 private:
  std::string folder_ = testing::TempDir() + "skerry-host-XXXXXX";
};

/// The error that ends the file, or "whole".
std::string read_to_end(const std::string& path) {
  try {
    const std::shared_ptr<sk::Source> source = sk::open(path);
    while (source->read()) {
    }
    return "whole";
  } catch (const sk::Error& error) {
    return error.what();
  }
}

void convert_on_opencv(int threads) {
  const sk::Value in = sk::input("in");
  const sk::Graph graph{{in}, {sk::convert_color(in, sk::Color::gray)}};
  sk::compile(graph, {.backends = {"opencv"}, .threads = threads})(
      {sk::Image(sk::PixelFormat::of(sk::Color::bgr), {1280, 720})});
}

TEST_F(Host, KeepsItsLogCallbackAndLevel) {
  static std::atomic<int> heard = 0;
  av_log_set_callback([](void*, int, const char* text, va_list) { heard += std::string_view(text) == "mine" ? 1 : 0; });
  av_log_set_level(AV_LOG_VERBOSE);
  EXPECT_EQ(read_to_end(clip("a.mp4")), "whole");
  av_log(nullptr, AV_LOG_ERROR, "mine");
  EXPECT_EQ(heard, 1);
  EXPECT_EQ(av_log_get_level(), AV_LOG_VERBOSE);
}

TEST_F(Host, KeepsFFmpegsDefaultLog) {
  EXPECT_EQ(read_to_end(clip("a.mp4")), "whole");
  testing::internal::CaptureStderr();
  av_log(nullptr, AV_LOG_ERROR, "mine\n");
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("mine"));
}

TEST_F(Host, StillLearnsOfACutFile) {
  av_log_set_level(AV_LOG_QUIET);
  for (const std::string& path :
       {clip("a.mkv"), clip("live.mkv", "-live 1"), clip("a.webm", "-c:v libvpx -deadline realtime"), clip("a.mp4"),
        clip("fast.mp4", "-movflags faststart"), clip("a.avi"), clip("a.flv"), clip("a.ts")}) {
    EXPECT_EQ(read_to_end(path), "whole");
    fs::resize_file(path, (fs::file_size(path) * 2 / 3) | 1);
    EXPECT_THAT(read_to_end(path), HasSubstr("cut short")) << path;
  }
}

TEST_F(Host, StillLearnsOfABrokenCluster) {
  av_log_set_level(AV_LOG_QUIET);
  const std::string path = clip("a.mkv", "-cluster_time_limit 100");
  std::ofstream(path, std::ios::app) << "bytes after the segment are no part of it";
  EXPECT_EQ(read_to_end(path), "whole");

  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  const std::string bytes(std::istreambuf_iterator<char>(file), {});
  file.seekp(static_cast<std::streamoff>(bytes.find("\x1f\x43\xb6\x75", bytes.size() / 2))).put(0).flush();
  EXPECT_THAT(read_to_end(path), HasSubstr("it is damaged"));
}

TEST_F(Host, KeepsItsOpenCvThreads) {
  EXPECT_STRNE(cv::currentParallelFramework(), "skerry");
  cv::setNumThreads(3);
  const int threads = cv::getNumThreads();
  convert_on_opencv(1);
  EXPECT_EQ(cv::getNumThreads(), threads);
  EXPECT_STRNE(cv::currentParallelFramework(), "skerry");
}

struct CountingBackend : cv::parallel::ParallelForAPI {
  void parallel_for(int tasks, FN_parallel_for_body_cb_t body, void* data) override {
    ++loops;
    body(0, tasks, data);
  }
  int getThreadNum() const override { return 0; }
  int getNumThreads() const override { return threads; }
  int setNumThreads(int /*threads*/) override { return threads; }
  const char* getName() const override { return "counting"; }

  int threads = 1;
  std::atomic<int> loops = 0;
};

TEST_F(Host, KeepsItsParallelBackendWhichSkerryUsesOnlyWithinTheBudget) {
  const auto backend = std::make_shared<CountingBackend>();
  cv::parallel::setParallelForBackend(backend);
  cv::setNumThreads(4);
  backend->threads = 4;
  convert_on_opencv(1);
  EXPECT_EQ(backend->loops, 0);

  cv::parallel_for_({0, 8}, [](const cv::Range&) {});
  EXPECT_EQ(backend->loops, 1);

  backend->threads = 1;
  convert_on_opencv(1);
  EXPECT_GT(backend->loops, 1);
}

}  // namespace
