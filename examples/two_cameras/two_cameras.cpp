// usage: two_cameras PIPELINE URL URL. It records the pipeline's output `view` until Ctrl-C.
#include <csignal>
#include <iostream>
#include <skerry/skerry.hpp>

namespace sk = skerry;
volatile std::sig_atomic_t interrupted = 0;

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const sk::PipelineFile file = sk::load_pipeline_file(argv[1]);
  sk::JobOptions options{.results = "results.jsonl", .saves = {{"view", "{source}.mp4"}}, .stats = "stats.json"};
  options.protect = file.files;
  options.on_failure = [](const sk::Failure& failure) { std::cerr << failure.message << '\n'; };
  std::signal(SIGINT, [](int) { interrupted = 1; });
  sk::Job job(sk::compile(file.graph), {argv[2], argv[3]}, options);
  while (!job.wait(std::chrono::milliseconds(100)))
    if (interrupted) job.stop();
  return job.stats().errors > 0 ? 1 : 0;
}
