// A user's program, written against Skerry 0.1. Usage: compat_program PLUGIN SCRATCH_FOLDER
#include <algorithm>
#include <filesystem>
#include <iostream>

#include "check.hpp"

namespace {

int failures = 0;
std::filesystem::path folder;

/// One value, which a stream repeats beside a sequence.
class Constant : public sk::Source {
 public:
  explicit Constant(sk::Data data) : frame_(sk::Frame{std::move(data)}) {}

  sk::SourceInfo info() const override { return {"constant", true}; }
  std::optional<sk::Frame> read() override { return std::exchange(frame_, std::nullopt); }

 private:
  std::optional<sk::Frame> frame_;
};

std::vector<sk::Result> results_on_clip(const sk::Graph& graph, const sk::Data& constant) {
  sk::Feed feed{sk::open("inputs/clip.y4m")};
  if (!constant.empty()) feed.push_back(std::make_shared<Constant>(constant));
  std::vector<sk::Result> results;
  for (const sk::Result& result : sk::compile(graph, {.backends = {"opencv"}}).stream({feed}))
    results.push_back(result);
  return results;
}

}

void check(bool holds, const std::string& about, std::source_location where) {
  if (holds) return;
  ++failures;
  std::cerr << where.file_name() << ':' << where.line() << ": failed " << about << '\n';
}

std::string scratch(const std::string& name) { return folder / name; }

sk::Image gray_image(int level, sk::Size size) {
  const sk::Image image(sk::PixelFormat::of(sk::Color::gray), size);
  std::ranges::fill(image.tensor().values<std::uint8_t>(), level);
  return image;
}

int first_pixel(const sk::Data& image) { return image.image().row(0)[0]; }

void check_same_as_file(const std::string& path, const std::vector<sk::Value>& inputs,
                        const std::vector<std::pair<std::string, sk::Value>>& steps, const sk::Data& constant) {
  sk::Graph graph{inputs, {}};
  for (const auto& [name, value] : steps) graph.outputs.push_back(value.named(name));
  const std::vector<sk::Result> got = results_on_clip(graph, constant);
  const std::vector<sk::Result> wanted = results_on_clip(sk::load_pipeline_file(path).graph, constant);
  check(got.size() == 6 && wanted.size() == 6, path);
  for (std::size_t frame = 0; frame < got.size(); ++frame)
    for (const std::string& name : got[frame].names()) check(got[frame][name] == wanted.at(frame)[name], name);
}

int main(int argc, char** argv) try {
  if (argc != 3) throw sk::UsageError("usage: compat_program PLUGIN SCRATCH_FOLDER");
  sk::load_plugin(argv[1]);
  folder = argv[2];
  std::filesystem::create_directories(folder);
  use_data();
  use_image_ops();
  use_region_ops();
  use_pipelines();
  use_files();
  use_streams();
  use_dependencies();
  use_extensions();
  return failures == 0 ? 0 : 1;
} catch (const sk::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
