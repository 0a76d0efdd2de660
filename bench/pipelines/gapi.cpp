// The landmarks pipeline in G-API's streaming mode, on its OpenVINO backend with a request for each core.
//
// usage: pipeline_gapi PRECISION DETECTOR LANDMARKS VIDEO FRAMES RESULTS

#include <chrono>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>
#include <opencv2/gapi.hpp>
#include <opencv2/gapi/core.hpp>
#include <opencv2/gapi/infer.hpp>
#include <opencv2/gapi/infer/ov.hpp>
#include <opencv2/gapi/infer/parsers.hpp>
#include <opencv2/gapi/streaming/cap.hpp>

namespace {

G_API_NET(Finder, <cv::GMat(cv::GMat)>, "finder");  // NOLINT
G_API_NET(Marker, <cv::GMat(cv::GMat)>, "marker");  // NOLINT

template <class Network>
cv::gapi::ov::Params<Network> load(std::filesystem::path model, const std::string& precision) {
  cv::gapi::ov::detail::ParamDesc::PluginConfigT config{{"NUM_STREAMS", std::to_string(cv::getNumberOfCPUs())}};
  if (precision == "f32") config["INFERENCE_PRECISION_HINT"] = "f32";
  const std::string topology = model;
  return cv::gapi::ov::Params<Network>(topology, model.replace_extension(".bin"), "CPU")
      .cfgPluginConfig(config)
      .cfgNumRequests(cv::getNumberOfCPUs());
}

struct Faces {
  std::vector<cv::Rect> boxes;
  std::vector<cv::Mat> marks;

  nlohmann::json json() const {
    nlohmann::json faces = nlohmann::json::array();
    for (std::size_t face = 0; face < boxes.size(); ++face) {
      const cv::Rect2f box = boxes[face];
      const auto* mark = marks[face].ptr<float>();
      nlohmann::json& points = faces.emplace_back()["points"];
      for (std::size_t i = 0; i < marks[face].total(); i += 2)
        points.push_back({box.x + (mark[i] * box.width), box.y + (mark[i + 1] * box.height)});
    }
    return faces;
  }
};

void run(const std::vector<std::string>& arguments) {
  if (arguments.size() != 6)
    throw std::runtime_error("usage: pipeline_gapi PRECISION DETECTOR LANDMARKS VIDEO FRAMES RESULTS");
  const cv::GMat frame;
  const cv::GArray<cv::Rect> boxes =
      cv::gapi::parseSSD(cv::gapi::infer<Finder>(frame), cv::gapi::streaming::size(frame), 0.3F, false, false);
  cv::GStreamingCompiled stream =
      cv::GComputation(cv::GIn(frame), cv::GOut(boxes, cv::gapi::infer<Marker>(boxes, frame)))
          .compileStreaming(cv::compile_args(
              cv::gapi::networks(load<Finder>(arguments[1], arguments[0]), load<Marker>(arguments[2], arguments[0]))));
  stream.setSource(cv::gapi::wip::make_src<cv::gapi::wip::GCaptureSource>(arguments[3]));

  // The models are compiled by the first frames, so the clock starts at the first result.
  std::vector<Faces> found(std::stoi(arguments[4]));
  std::chrono::steady_clock::time_point start;
  std::clock_t processor_start = 0;
  stream.start();
  for (Faces& faces : found) {
    if (!stream.pull(cv::gout(faces.boxes, faces.marks))) throw std::runtime_error("the video ends early");
    if (&faces != found.data()) continue;
    start = std::chrono::steady_clock::now();
    processor_start = std::clock();
  }
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  const double processor_seconds = static_cast<double>(std::clock() - processor_start) / CLOCKS_PER_SEC;
  stream.stop();

  std::ofstream results(arguments[5]);
  for (const Faces& faces : found) results << faces.json() << '\n';
  const nlohmann::json costs{
      {"frames", found.size() - 1}, {"seconds", seconds.count()}, {"processor_seconds", processor_seconds}};
  std::cout << costs << '\n';
}

}  // namespace

int main(int count, char** arguments) {
  try {
    run({arguments + 1, arguments + count});
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
