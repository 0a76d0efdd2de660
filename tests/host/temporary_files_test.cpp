#include <sys/resource.h>

#include <csignal>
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

void compile_a_kernel() { fused_pipeline()({picture()}); }
void read_tflite() { load_model(model_path("relu.tflite")); }
void export_onnx() {
  const Model model = load_model(model_path("weighted"), {.engine = "onnxruntime"});
  export_model(model, "/dev/null");
}

/// All that makes a temporary file.
std::vector<std::function<void()>> uses() {
  if (HAS_ONNXRUNTIME) return {compile_a_kernel, read_tflite, export_onnx};
  return {compile_a_kernel, read_tflite};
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
  // The object file fits, and the linked library does not.
  EXPECT_THAT(error_with_files_up_to(8000, compile_a_kernel), AllOf(HasSubstr("linker"), HasSubstr("TMPDIR")));
  EXPECT_TRUE(fs::is_empty(folder / ""));
}

/// Puts an `ld` first on the PATH that fails once, and then leaves the work to the real one.
class LinkerThatFailsOnce : public testing::Test {
 protected:
  LinkerThatFailsOnce() {
    fs::permissions(folder_.write("ld", "#!/bin/sh\nrm \"$0\"; echo no luck >&2; exit 1\n"), fs::perms::owner_all);
  }

 private:
  ScratchFolder folder_;
  ScopedVariable path_{"PATH", folder_ / "" + ":" + std::getenv("PATH")};
};

TEST_F(LinkerThatFailsOnce, GivesItsReasonInTheErrorAndPrintsNothing) {
  testing::internal::CaptureStderr();
  EXPECT_THAT(transient_error_of(compile_a_kernel), HasSubstr("the linker 'ld' failed on a compiled kernel (no luck)"));
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST_F(LinkerThatFailsOnce, FailsOneFrameOfAStream) {
  Stream stream = fused_pipeline().stream(source_of({picture(), picture(), picture()}), {.in_flight = 1});
  std::vector<std::string> errors;
  for (const Result& result : stream) errors.push_back(error_of([&] { result.outputs(); }));
  EXPECT_THAT(errors, testing::ElementsAre(HasSubstr("no luck"), "no error", "no error"));
}

TEST_F(LinkerThatFailsOnce, FailsOneCall) {
  const Pipeline pipeline = fused_pipeline();
  EXPECT_THAT(transient_error_of([&] { pipeline({picture()}); }), HasSubstr("no luck"));
  const Result result = pipeline({picture()});
  EXPECT_EQ(result.outputs()[0].image().row<std::uint8_t>(0)[0], 255 - picture().row<std::uint8_t>(0)[0]);
}

TEST_F(LinkerThatFailsOnce, IsNoticedByAHostThatIgnoresItsChildren) {
  std::signal(SIGCHLD, SIG_IGN);
  EXPECT_THAT(transient_error_of(compile_a_kernel), HasSubstr("was not written"));
  EXPECT_EQ(error_of(compile_a_kernel), "no error");
  std::signal(SIGCHLD, SIG_DFL);
}

}  // namespace
}  // namespace skerry::test
