#include "skerry/devices.hpp"

#include <gmock/gmock.h>

#include "skerry/bundle.hpp"
#include "skerry/skerry.hpp"
#include "support/support.hpp"
#include "support/targets.hpp"

namespace skerry::test {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

const Image picture = noise(PixelFormat::of(Color::gray), {40, 30});

Pipeline inverting(const std::string& target) {
  const Value frame = input("frame");
  return compile({{frame}, {~frame}}, {.target = target});
}

TEST(Devices, EachThatIsListedRuns) {
  const std::vector<DeviceInfo> all = devices();
  ASSERT_GE(all.size(), 2U);
  EXPECT_EQ(all[0].target, "cpu");
  EXPECT_EQ(all[1].target, "opencl:0");
  for (const DeviceInfo& device : all)
    EXPECT_EQ(inverting(device.target)({picture}).outputs(), inverting("cpu")({picture}).outputs()) << device.name;
}

TEST(Devices, AWrongNameIsRefusedAtOnce) {
  for (const char* name : {"", "gpu", "CUDA", "cpu:0", "cuda:", "cuda:-1", "opencl:1x", "opencl:99999999999"})
    EXPECT_THAT(error_of([&] { inverting(name); }), HasSubstr("there is no target")) << name;
}

TEST(Devices, AMissingOneIsAnErrorEvenIfNothingWouldRunOnIt) {
  const Value frame = input("frame");
  for (const std::string target : {"opencl:99", "cuda:99"}) {
    const auto names_it = HasSubstr("the target " + target + " is not available");
    EXPECT_THAT(error_of([&] { inverting(target)({picture}); }), names_it);
    EXPECT_THAT(error_of([&] { compile({{frame}, {(~frame).on("opencv")}}, {.target = target})({picture}); }),
                names_it);
  }
}

TEST(Devices, ABundleKeepsItsKindOfTargetAndTakesAnyNumber) {
  const ScratchFolder folder;
  const std::string path = folder / "a.bundle";
  save_bundle(inverting("opencl:99"), std::vector<std::vector<Type>>{{picture.type()}}, path);
  EXPECT_THAT(error_of([&] { load(path)({picture}); }), HasSubstr("opencl:99 is not available"));
  EXPECT_THAT(error_of([&] { load(path, {.target = "cpu"}); }), HasSubstr("build it again with --target cpu"));
  const Pipeline loaded = load(path, {.target = "opencl:0"});
  EXPECT_THAT(loaded.explain(std::vector{picture.type()}), HasSubstr("on halide, opencl:0"));
  EXPECT_EQ(loaded({picture}).outputs(), inverting("cpu")({picture}).outputs());
}

// A device without f64 refuses code that has this word.
TEST(Devices, OpsOnIntegersNeedNoF64) {
  const Value frame = input("frame");
  const Type deep = Type::image(PixelFormat::of(Color::gray, DType::u16));
  const std::vector<std::pair<Value, Type>> cases{{frame * frame, deep},
                                                  {frame * 0.3, deep},
                                                  {frame * 1.5, deep},
                                                  {histogram(frame), picture.type()},
                                                  {equalize_hist(frame), picture.type()}};
  for (const auto& [value, type] : cases) {
    const std::vector<std::string> sweeps = device_code(compile({{frame}, {value}}, {.target = "opencl"}), {type});
    EXPECT_THAT(sweeps, AllOf(Not(IsEmpty()), Each(Not(HasSubstr(" double ")))));
  }
}

}  // namespace
}  // namespace skerry::test
