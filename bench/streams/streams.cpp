// One measurement of a stream that is left running. See streams.py.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <skerry/backend.hpp>
#include <skerry/files.hpp>
#include <skerry/pipeline.hpp>
#include <skerry/pipeline_file.hpp>
#include <skerry/push_source.hpp>
#include <thread>

namespace sk = skerry;
using namespace std::chrono_literals;

namespace {

std::ptrdiff_t entries_in(const char* folder) { return std::distance(std::filesystem::directory_iterator(folder), {}); }

void report_resources(const std::string& moment) {
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  fmt::print("  after {:>14}: {:6.1f} MB, {} threads, {} open files\n", moment, pages * getpagesize() / 1e6,
             entries_in("/proc/self/task"), entries_in("/proc/self/fd"));
}

/// Opens the clip again each time that it ends, so that readers come and go too.
void many_frames(const std::string& file, const std::string& clip) {
  fmt::print("One stream of 100,000 frames, with the detector on every 100th\n");
  const sk::Pipeline pipeline =
      sk::compile(sk::load_pipeline_file(file, {.settings = {"steps.faces.every=100"}}).graph);
  sk::Stream stream = pipeline.stream(sk::open(clip));
  for (int frames = 1; frames <= 100'000; ++frames) {
    std::optional<sk::Result> result;
    while (!(result = stream.pull())) stream.add({sk::open(clip)});
    result->outputs();
    if (frames % 20'000 == 0 || frames == 2'000) report_resources(fmt::format("{} frames", frames));
  }
}

void many_pipelines(const std::string& file, const std::string& clip) {
  fmt::print("200 pipelines, each loaded, compiled, run and destroyed\n");
  for (int count = 1; count <= 200; ++count) {
    for (const sk::Result& result :
         sk::compile(sk::load_pipeline_file(file).graph).stream(sk::open(clip, {.frames = 3})))
      result.outputs();
    if (count % 40 == 0 || count == 10) report_resources(fmt::format("{} pipelines", count));
  }
}

void idle(const std::string& file, const std::string& clip) {
  const auto camera = std::make_shared<sk::PushSource>("camera", true);
  sk::Stream stream = sk::compile(sk::load_pipeline_file(file).graph).stream(camera);
  camera->push(sk::open(clip)->read()->data, 0);
  stream.pull()->outputs();
  const std::clock_t start = std::clock();
  stream.pull(5s);
  fmt::print("A stream that waits 5 s for its next frame uses {:.3f}% of a core\n",
             100.0 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / 5);
}

/// A stateful op takes one frame at a time, as a model with one request does, and a stateless one takes one on each
/// worker.
void lag(bool one_at_a_time) {
  const auto run_time = one_at_a_time ? 200ms : 400ms;
  const std::string name = one_at_a_time ? "serial_model" : "parallel_model";
  sk::define_op(
      {.name = name, .infer = [](const sk::Operation& use) { return use.inputs[0]; }, .stateful = one_at_a_time});
  sk::define_kernel({name, [=](const sk::Operation&, sk::Call& call) {
                       std::this_thread::sleep_for(run_time);
                       call.outputs[0] = call.inputs[0];
                     }});
  const sk::Value frame = sk::input("frame");
  const auto camera = std::make_shared<sk::PushSource>("camera", true);
  sk::Stream stream = sk::compile({{frame}, {sk::step(name, {frame})}}, {.threads = 2}).stream(camera);
  const auto start = std::chrono::steady_clock::now();
  const std::jthread filming([&] {
    for (int index = 0; index < 250; ++index) {
      std::this_thread::sleep_until(start + (index * 40ms));
      camera->push(sk::Tensor::of(sk::DType::u8, {}, {0}), index * 0.04);
    }
    camera->close();
  });
  double oldest = 0;
  std::int64_t results = 0;
  std::int64_t dropped = 0;
  for (const sk::Result& result : stream) {
    oldest =
        std::max(oldest, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() - result.time);
    ++results;
    dropped += result.dropped;
  }
  fmt::print(
      "250 frames at 25 fps, {} ms a run, {} at a time: {} results, {} dropped; the oldest was {:.2f} runs old\n",
      run_time.count(), one_at_a_time ? 1 : 2, results, dropped,
      oldest / std::chrono::duration<double>(run_time).count());
}

}

int main(int argc, char** argv) {
  const std::string name = argc == 4 ? argv[1] : "";
  if (name == "frames") {
    many_frames(argv[2], argv[3]);
  } else if (name == "pipelines") {
    many_pipelines(argv[2], argv[3]);
  } else if (name == "idle") {
    idle(argv[2], argv[3]);
  } else if (name == "lag") {
    lag(true);
    lag(false);
  } else {
    fmt::print(stderr, "usage: bench_streams frames|pipelines|idle|lag PIPELINE CLIP\n");
    return 2;
  }
}
