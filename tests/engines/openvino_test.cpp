#include "skerry/openvino.hpp"

#include <filesystem>

#include "backends/openvino/device.hpp"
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

TEST(OpenVino, HeteroComputesInF32AndTakesItsDevicesKeys) {
  const Model model = load_model(model_path("twice"), {.engine = "openvino", .device = "HETERO:CPU"});
  const Tensor fine = row({1.0001, 2.0002, 3.0003, 4.0004});
  EXPECT_EQ(run_once(model, fine), run_once(load_model(model_path("twice")), fine));
  EXPECT_EQ(openvino::Device(model->options).properties(1).at("INFERENCE_PRECISION_HINT").as<std::string>(), "f32");
  const ModelOptions with_key{
      .engine = "openvino", .device = "HETERO:CPU", .config = {{"INFERENCE_PRECISION_HINT", "f32"}}};
  EXPECT_EQ(run_once(load_model(model_path("twice"), with_key), row({1, 2, 3, 4})), row({2, 4, 6, 8}));
}

TEST(OpenVino, DoesNotWaitToFillBatchesOfItsOwn) {
  EXPECT_FALSE(openvino::Device({.device = "AUTO"}).properties(4).at("ALLOW_AUTO_BATCHING").as<bool>());
  const ModelOptions batching{.engine = "openvino", .device = "BATCH:CPU(8)"};
  EXPECT_EQ(openvino::Device(batching).properties(4).at("AUTO_BATCH_TIMEOUT").as<std::uint32_t>(), 0U);
  EXPECT_EQ(run_once(load_model(model_path("twice"), batching), row({1, 2, 3, 4})), row({2, 4, 6, 8}));
}

}  // namespace
}  // namespace skerry::test
