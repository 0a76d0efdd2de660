#include "job_test.hpp"

#include "skerry/files.hpp"
#include "skerry/stream.hpp"

namespace skerry::test {

namespace fs = std::filesystem;

void JobTest::bring(const std::string& example, const std::map<std::string, std::string>& models) const {
  fs::copy(SKERRY_ROOT "/examples/" + example, folder / "");
  for (const auto& [name, made_up] : models) fs::copy_file(MADE_UP_MODELS "/" + made_up, folder / name);
}

void JobTest::paint(const std::string& name, Size size, const std::vector<Patch>& patches) const {
  const Image image(PixelFormat::of(Color::rgb), size);
  std::fill_n(image.row(0), 3 * size.width * size.height, 0);
  for (const auto& [box, rgb] : patches)
    for (auto y = static_cast<int>(box.y1); y < static_cast<int>(box.y2); ++y)
      for (auto x = static_cast<int>(box.x1); x < static_cast<int>(box.x2); ++x)
        std::ranges::copy(rgb, image.row(y) + (3 * x));
  fs::create_directories(fs::path(folder / name).parent_path());
  const auto sink = save("x", folder / name, {.source = {.single = true}});
  sink->write(Result(std::make_shared<Signature>(Signature{.names = {"x"}}), {image}));
  sink->finish();
}

Data JobTest::read(const std::string& name) const { return open(folder / name)->read().value().data; }

}
