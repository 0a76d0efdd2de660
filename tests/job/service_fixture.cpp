#include "service_fixture.hpp"

#include "serve/sent_picture.hpp"
#include "skerry/backend.hpp"

namespace skerry::test {
namespace {

void find_spot(const Operation& /*operation*/, Call& call) {
  const Image& picture = call.inputs[0].image();
  List found;
  for (int x = 0; x < picture.width() && found.empty(); ++x)
    if (picture.row(60)[x] > 128)
      found.emplace_back(Region::of({static_cast<float>(x), 40, static_cast<float>(x + 40), 80}));
  call.outputs[0] = std::move(found);
}

void define_ops(std::atomic<int>& brightened) {
  define_op({.name = "spot", .infer = [](const Operation&) { return Type::list(Type::region()); }});
  define_kernel({"spot", find_spot});
  define_op({.name = "brighten", .infer = [](const Operation& operation) { return operation.inputs[0]; }});
  const auto brighten = [&brightened](const Operation&, Call& call) {
    ++brightened;
    const Image& from = call.inputs[0].image();
    for (int y = 0; y < from.height(); ++y)
      for (int x = 0; x < from.width(); ++x) call.outputs[0].image().row(y)[x] = from.row(y)[x] + 10;
  };
  define_kernel({"brighten", brighten});
}

}

std::atomic<int> ServiceFixture::brightened = 0;

Image spot_at(int column) {
  Image picture(PixelFormat::of(Color::gray), {160, 120});
  for (int y = 0; y < 120; ++y)
    for (int x = 0; x < 160; ++x) picture.row(y)[x] = y >= 40 && y < 80 && x >= column && x < column + 40 ? 200 : 50;
  return picture;
}

Pipeline ServiceFixture::pipeline_of(const std::string& yaml) const {
  static std::once_flag defined;
  std::call_once(defined, define_ops, brightened);
  const std::string path = folder.write("pipeline.yaml", "skerry: 1\n" + yaml);
  return compile(load_pipeline_file(path).graph, {.backends = {"user", "opencv"}, .threads = 2});
}

void ServiceFixture::serve(const std::string& yaml, std::vector<FeedSpec> feeds, JobOptions job,
                           const ServerOptions& options) {
  brightened = 0;
  listener.reset();
  service.emplace(pipeline_of(yaml), std::move(feeds), std::move(job), options);
  listener.emplace(service->lines());
}

void ServiceFixture::reload(const std::string& yaml, const std::vector<FeedSpec>& feeds) {
  service->reload([&] { return Reload{pipeline_of(yaml), feeds}; });
}

Json ServiceFixture::show(int column) {
  camera->push(spot_at(column), shown++ / 25.0);
  const serve::LineBroadcast::Batch batch = listener->next(std::chrono::minutes(1));
  return Json::parse(batch.lines.at(0)->text);
}

Image ServiceFixture::decoded(const std::string& jpeg) { return serve::decode_picture(jpeg, {}, 1 << 24).data.image(); }

Data ServiceFixture::snapshot(const std::string& source, int width) {
  const serve::Snapshot taken = service->snapshot(source, width, 0, {});
  return taken.jpeg ? decoded(*taken.jpeg) : Data();
}

}
