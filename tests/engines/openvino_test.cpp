#include "skerry/openvino.hpp"

#include <filesystem>

#include "engines/models.hpp"

namespace skerry::test {
namespace {

TEST(OpenVino, TheUsersCoreCompilesTheModel) {
  const ScratchFolder folder;
  ov::Core core;
  core.set_property(ov::cache_dir(folder / "cache"));
  const Model model = load_model(model_path("twice"), {.context = openvino_context(core)});
  EXPECT_EQ(run_once(model, row({1, 2, 3, 4})), row({2, 4, 6, 8}));
  EXPECT_FALSE(std::filesystem::is_empty(folder / "cache"));

  EXPECT_THAT(
      error_of([&] { load_model(model_path("twice"), {.engine = "onnxruntime", .context = openvino_context(core)}); }),
      testing::HasSubstr("belongs to openvino"));
}

TEST(OpenVino, AModelFromItsOwnCacheServesManyRequestsAndCanBeExported) {
  const ScratchFolder folder;
  ov::Core core;
  core.set_property(ov::cache_dir(folder / "cache"));
  const ModelOptions by_core{.context = openvino_context(core)};
  const ModelOptions by_key{.config = {{"CACHE_DIR", folder / "cache"}}};
  for (const ModelOptions& options : {by_core, by_core, by_key, by_key}) {
    const Model model = load_model(model_path("twice"), options);
    EXPECT_THAT(run_on_each_request(model, row({1, 2, 3, 4})), testing::Each(row({2, 4, 6, 8})));
    export_model(model, folder / "exported");
    EXPECT_EQ(run_once(load_model(folder / "exported"), row({1, 2, 3, 4})), row({2, 4, 6, 8}));
  }
}

TEST(OpenVino, AModelSaysWhetherAutoPrecisionWouldBeFaster) {
  const ov::element::Type native = ov::Core().get_property("CPU", ov::hint::inference_precision);
  EXPECT_EQ(load_model(model_path("twice"))->info.faster_precision,
            native == ov::element::f32 ? "" : native.get_type_name());
}

}  // namespace
}  // namespace skerry::test
