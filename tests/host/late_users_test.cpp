// Here FFmpeg and OpenCV came with Skerry, as in the program, or in Python before another package imports them.

#include <gmock/gmock.h>

#include <opencv2/core/utility.hpp>

extern "C" {
#include <libavutil/log.h>
}

// OpenCV exports this, but declares it in a private header.
namespace cv {
const char* currentParallelFramework();  // NOLINT(readability-identifier-naming)
}

namespace {

std::string printed_by_an_error() {
  testing::internal::CaptureStderr();
  av_log(nullptr, AV_LOG_ERROR, "frame %d\n", 7);
  return testing::internal::GetCapturedStderr();
}

TEST(LateUser, GetsFFmpegsLogBySettingALevel) {
  EXPECT_EQ(printed_by_an_error(), "");
  av_log_set_level(AV_LOG_WARNING);
  EXPECT_THAT(printed_by_an_error(), testing::HasSubstr("frame 7"));
  av_log_set_level(AV_LOG_INFO);
}

TEST(LateUser, GetsOpenCvsOwnBackendBySettingItsThreads) {
  static const std::string at_first = cv::currentParallelFramework();
  EXPECT_EQ(at_first, "skerry");
  cv::setNumThreads(1);
  EXPECT_STRNE(cv::currentParallelFramework(), "skerry");
  EXPECT_EQ(cv::getNumThreads(), 1);
  cv::setNumThreads(-1);
}

}  // namespace
