// GoogleTest ends with 0 when tests were skipped, which CTest would count as passed. With SKERRY_SKIP_STATUS, a run
// that has skipped any and failed none ends with that status.
#include <gtest/gtest.h>

#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

class SkipStatus : public testing::EmptyTestEventListener {
  void OnTestProgramEnd(const testing::UnitTest& run) override {
    const char* status = std::getenv("SKERRY_SKIP_STATUS");
    if (status == nullptr || run.Failed() || run.skipped_test_count() == 0) return;
    std::fflush(nullptr);
    std::_Exit(std::stoi(status));
  }
};

[[maybe_unused]] const bool added = [] {
  testing::UnitTest::GetInstance()->listeners().Append(new SkipStatus);
  return true;
}();

}  // namespace
