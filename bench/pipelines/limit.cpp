// The limit of a pipeline: one loop for each core, all at once, that only decodes and runs the models. No pixel is
// converted or copied, and no result is read. It shares no code with Skerry.
//
// usage: pipeline_limit VIDEO FRAMES LOOPS PRECISION (MODEL RUNS_PER_FRAME)...

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
}

#include <chrono>
#include <ctime>
#include <future>
#include <iostream>
#include <memory>
#include <openvino/runtime/core.hpp>
#include <random>
#include <span>
#include <string>
#include <vector>

namespace {

template <class T, void (*Free)(T**)>
struct Freer {
  void operator()(T* object) const { Free(&object); }
};
template <class T, void (*Free)(T**)>
using Held = std::unique_ptr<T, Freer<T, Free>>;

/// Decodes on its caller's thread.
class Video {
 public:
  explicit Video(const std::string& path) {
    AVFormatContext* opened = nullptr;
    const auto check = [&](int status) {
      if (status < 0) throw std::runtime_error("cannot decode " + path);
      return status;
    };
    check(avformat_open_input(&opened, path.c_str(), nullptr, nullptr));
    file_.reset(opened);
    check(avformat_find_stream_info(opened, nullptr));
    const AVCodec* codec = nullptr;
    stream_ = check(av_find_best_stream(opened, AVMEDIA_TYPE_VIDEO, -1, -1, &codec, 0));
    decoder_.reset(avcodec_alloc_context3(codec));
    check(avcodec_parameters_to_context(decoder_.get(), opened->streams[stream_]->codecpar));
    decoder_->thread_count = 1;
    check(avcodec_open2(decoder_.get(), codec, nullptr));
  }

  bool next_frame() {
    int status = 0;
    while ((status = avcodec_receive_frame(decoder_.get(), frame_.get())) == AVERROR(EAGAIN)) {
      if (av_read_frame(file_.get(), packet_.get()) < 0)
        avcodec_send_packet(decoder_.get(), nullptr);
      else if (packet_->stream_index == stream_)
        avcodec_send_packet(decoder_.get(), packet_.get());
      av_packet_unref(packet_.get());
    }
    return status == 0;
  }

 private:
  Held<AVFormatContext, avformat_close_input> file_;
  Held<AVCodecContext, avcodec_free_context> decoder_;
  Held<AVPacket, av_packet_free> packet_{av_packet_alloc()};
  Held<AVFrame, av_frame_free> frame_{av_frame_alloc()};
  int stream_ = 0;
};

struct Network {
  ov::InferRequest request;
  double runs_per_frame = 1;
  int runs = 0;
};

/// With one stream of one thread, OpenVINO runs a request on its caller.
ov::InferRequest warm_request(ov::Core& core, const std::string& model, const std::string& precision) {
  ov::AnyMap properties{ov::num_streams(1), ov::inference_num_threads(1), ov::hint::enable_cpu_pinning(false)};
  if (precision == "f32") properties.insert(ov::hint::inference_precision(ov::element::f32));
  ov::InferRequest request = core.compile_model(model, "CPU", properties).create_infer_request();
  ov::Tensor input = request.get_input_tensor();
  std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed)
  for (float& number : std::span(input.data<float>(), input.get_size()))
    number = std::uniform_real_distribution<float>()(random);
  request.infer();
  return request;
}

struct Loop {
  Video video;
  std::vector<Network> networks;

  /// Gives its frames per second.
  double run(int frames) {
    const auto start = std::chrono::steady_clock::now();
    for (int frame = 1; frame <= frames; ++frame) {
      if (!video.next_frame()) throw std::runtime_error("the video ends before frame " + std::to_string(frame));
      for (Network& network : networks)
        for (; network.runs < network.runs_per_frame * frame; ++network.runs) network.request.infer();
    }
    return frames / std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
};

void measure(const std::vector<std::string>& arguments) {
  if (arguments.size() < 4 || arguments.size() % 2 != 0)
    throw std::runtime_error("usage: pipeline_limit VIDEO FRAMES LOOPS PRECISION (MODEL RUNS_PER_FRAME)...");
  ov::Core core;
  std::vector<Loop> loops;
  while (std::ssize(loops) < std::stoi(arguments[2])) {
    loops.push_back({Video(arguments[0]), {}});
    for (std::size_t i = 4; i < arguments.size(); i += 2)
      loops.back().networks.push_back({warm_request(core, arguments[i], arguments[3]), std::stod(arguments[i + 1])});
  }
  std::vector<std::future<double>> rates;
  rates.reserve(loops.size());
  const int frames = std::stoi(arguments[1]);
  const std::clock_t processor_start = std::clock();
  for (Loop& loop : loops) rates.push_back(std::async(std::launch::async, &Loop::run, &loop, frames));
  double fps = 0;
  for (auto& rate : rates) fps += rate.get();
  const double processor_seconds = static_cast<double>(std::clock() - processor_start) / CLOCKS_PER_SEC;
  std::cout << R"({"fps": )" << fps << R"(, "frames": )" << frames * std::ssize(loops) << R"(, "processor_seconds": )"
            << processor_seconds << "}\n";
}

}  // namespace

int main(int count, char** arguments) {
  try {
    measure({arguments + 1, arguments + count});
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
