// TensorRT's options, which can be checked without the provider.
#include "backends/onnxruntime/tensorrt.hpp"

#include <filesystem>

#include "engines/models.hpp"

namespace skerry::test {
namespace {

std::map<std::string, std::string> config_for(const std::string& model, int batch, const ModelOptions& options = {}) {
  const ModelInfo info{.inputs = {{"pictures", Type::tensor(DType::f32, {any_size, 3, 8, 8})},
                                  {"fixed", Type::tensor(DType::f32, {1, 2})}}};
  return onnxruntime::for_tensorrt(options, {.file = model_path(model)}, info, {{{1, 3, 8, 8}, {1, 2}}, batch}).config;
}

TEST(TensorRt, IsToldTheRangeOfBatches) {
  EXPECT_THAT(config_for("twice", 16),
              testing::IsSupersetOf({testing::Pair("provider.trt_profile_min_shapes", "pictures:1x3x8x8"),
                                     testing::Pair("provider.trt_profile_max_shapes", "pictures:16x3x8x8")}));
  EXPECT_THAT(config_for("twice", 1), testing::IsEmpty());
}

TEST(TensorRt, CachesEachEngineInAFolderOfItsOwn) {
  const ScratchFolder folder;
  setenv("XDG_CACHE_HOME", (folder / "").c_str(), 1);
  setenv("SKERRY_CACHE_MB", "10", 1);
  const std::string key = "provider.trt_engine_cache_path";
  const std::string path = config_for("twice", 1)[key];
  EXPECT_TRUE(path.starts_with(folder / "") && std::filesystem::is_directory(path)) << path;
  EXPECT_EQ(config_for("twice", 1)[key], path);
  EXPECT_NE(config_for("twice", 4)[key], path);
  EXPECT_NE(config_for("twice", 1, {.precision = "auto"})[key], path);
  EXPECT_FALSE(config_for("twice", 1, {.config = {{"provider.trt_engine_cache_enable", "0"}}}).contains(key));
  setenv("SKERRY_CACHE_MB", "0", 1);
}

}  // namespace
}  // namespace skerry::test
