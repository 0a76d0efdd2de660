#include <sys/resource.h>

#include <filesystem>
#include <optional>

#include "engines/models.hpp"
#include "skerry/skerry.hpp"

namespace skerry::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;

class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value) : name_(name) {
    if (const char* before = std::getenv(name)) before_ = before;
    setenv(name, value.c_str(), 1);
  }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable() {
    if (before_)
      setenv(name_, before_->c_str(), 1);
    else
      unsetenv(name_);
  }

 private:
  const char* name_;
  std::optional<std::string> before_;
};

/// The message of an `Error` that is worth another try, which a `UsageError` is not.
std::string transient_error_of(const std::function<void()>& action) {
  return error_of([&] {
    try {
      action();
    } catch (const UsageError&) {
      throw Error("a UsageError");
    }
  });
}

/// A limit on file size stands in for a full disk. SIGXFSZ keeps its default, which ends the process.
std::string error_with_files_up_to(rlim_t bytes, const std::function<void()>& action) {
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit limit{bytes, before.rlim_max};
  setrlimit(RLIMIT_FSIZE, &limit);
  std::string error = transient_error_of(action);
  setrlimit(RLIMIT_FSIZE, &before);
  return error;
}

Pipeline fused_pipeline() {
  const Value in = input("in");
  return compile({{in}, {step("bitwise_not", {in})}}, {.backends = {"halide"}});
}

const Image& picture() {
  static const Image image = noise(PixelFormat::of(Color::gray), {32, 8});
  return image;
}

void read_tflite() { load_model(model_path("relu.tflite")); }
void export_onnx() {
  const Model model = load_model(model_path("weighted"), {.engine = "onnxruntime"});
  export_model(model, "/dev/null");
}

/// All that makes a temporary file.
std::vector<std::function<void()>> uses() {
  if (HAS_ONNXRUNTIME) return {read_tflite, export_onnx};
  return {read_tflite};
}

TEST(TemporaryFiles, AnEmptyTmpdirCountsAsUnset) {
  const ScopedVariable tmpdir("TMPDIR", "");
  for (const auto& use : uses()) EXPECT_EQ(error_of(use), "no error");
}

TEST(TemporaryFiles, AMissingFolderIsAnError) {
  const ScratchFolder folder;
  const ScopedVariable tmpdir("TMPDIR", folder / "missing");
  for (const auto& use : uses())
    EXPECT_THAT(transient_error_of(use), AllOf(HasSubstr("TMPDIR"), HasSubstr("missing': No such file")));
}

TEST(TemporaryFiles, AFullFolderIsAnErrorAndIsLeftEmpty) {
  const ScratchFolder folder;
  const ScopedVariable tmpdir("TMPDIR", folder / "");
  for (const auto& use : uses())
    for (const rlim_t bytes : {0, 16}) EXPECT_THAT(error_with_files_up_to(bytes, use), HasSubstr("TMPDIR"));
  EXPECT_TRUE(fs::is_empty(folder / ""));
}

void expect_inverted(const Pipeline& pipeline) {
  const Result result = pipeline({picture()});
  EXPECT_EQ(result.outputs()[0].image().row<std::uint8_t>(0)[0], 255 - picture().row<std::uint8_t>(0)[0]);
}

TEST(CompilingAKernel, NeedsNoProgramAndNoTemporaryFolder) {
  const ScopedVariable path("PATH", "/nowhere");
  const ScopedVariable tmpdir("TMPDIR", "/nowhere");
  expect_inverted(fused_pipeline());
}

TEST(CompilingAKernel, WithoutRoomForItFailsOneCall) {
  const Pipeline pipeline = fused_pipeline();
  EXPECT_THAT(error_with_files_up_to(16, [&] { pipeline({picture()}); }), HasSubstr("no room for compiled kernels"));
  expect_inverted(pipeline);
}

}  // namespace
}  // namespace skerry::test
