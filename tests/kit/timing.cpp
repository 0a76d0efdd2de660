// All figures are the wall time of whole calls, from data on the device to results on the device. Each call takes other
// inputs than the last few, so that they come from memory and not from the card's cache.
#include "kit/timing.hpp"

#include <algorithm>
#include <barrier>
#include <cmath>
#include <fstream>
#include <future>
#include <nlohmann/json.hpp>
#include <random>

#include "core/fail.hpp"
#include "kit/runner.hpp"
#include "platform/child_process.hpp"
#include "support/support.hpp"

namespace skerry::kit {
namespace {

using Json = nlohmann::json;
using Seconds = std::chrono::duration<double>;

/// The inputs of a chain go round in about this many bytes, at 1920x1080.
constexpr double rotated_bytes_a_pixel = 100;
constexpr int regions = 64;

/// Waves under noise, so that thresholds and keys have something to find. Floats go from 0 to 1.
Image picture_of(const PixelFormat& format, Size size, unsigned seed) {
  Image image(format, size);
  std::minstd_rand random(seed);
  for (int plane = 0; plane < format.planes(); ++plane) {
    const auto [columns, rows] = format.plane_size(plane, size);
    const int channels = format.plane_channels(plane);
    const float swing = plane == 0 ? 50 : 6;
    std::vector<float> along(static_cast<std::size_t>(columns) * channels);
    for (std::size_t i = 0; i < along.size(); ++i)
      along[i] = swing * std::sin(static_cast<float>(i * (seed + (i % channels))) / static_cast<float>(90 * channels));
    for (int y = 0; y < rows; ++y) {
      const float across = 122 + (swing * std::cos(static_cast<float>(y) / 47));
      for (std::size_t i = 0; i < along.size(); ++i) {
        const float level = across + along[i] + static_cast<float>(random() % 12);
        if (format.dtype == DType::f32)
          image.row<float>(y, plane)[i] = level / 255;
        else
          image.row(y, plane)[i] = static_cast<std::uint8_t>(level);
      }
    }
  }
  return image;
}

std::vector<Region> regions_in(Size size) {
  std::minstd_rand random(regions);  // NOLINT(*-random-generator-seed, cert-msc*)
  const auto between = [&](int least, int most) { return static_cast<float>(least + (random() % (most - least))); };
  std::vector<Region> all;
  while (all.size() < regions) {
    const float x = between(0, size.width - (size.height / 3));
    const float y = between(0, size.height * 2 / 3);
    const int least = size.height / 9;
    all.push_back(Region::of({x, y, x + between(least, 3 * least), y + between(least, 3 * least)}));
  }
  return all;
}

/// The planes of an image, the entries of a list, or boxes as rows.
std::vector<Tensor> tensors_in(const Data& data) {
  if (data.kind() == Kind::tensor) return {data.tensor()};
  std::vector<Tensor> tensors;
  if (data.kind() == Kind::image) {
    for (int plane = 0; plane < data.image().format().planes(); ++plane) tensors.push_back(data.image().tensor(plane));
  } else if (data.type().kind() == Kind::region) {
    std::vector<double> rows;
    for (const Region& region : data.regions()) {
      const Box box = region.box();
      rows.insert(rows.end(), {box.x1, box.y1, box.x2, box.y2});
    }
    tensors.push_back(Tensor::of(DType::f32, {std::ssize(rows) / 4, 4}, rows));
  } else {
    for (const Data& entry : data.list()) tensors.push_back(entry.tensor());
  }
  return tensors;
}

std::int64_t bytes_in_all(std::span<const Data> all) {
  std::int64_t bytes = 0;
  for (const Data& data : all)
    for (const Tensor& tensor : tensors_in(data)) bytes += static_cast<std::int64_t>(tensor.bytes());
  return bytes;
}

/// Writes the data for the peer, and describes the files.
Json written(std::span<const Data> all, const std::string& stem) {
  Json files = Json::array();
  for (const Data& data : all) {
    for (const Tensor& tensor : tensors_in(data.to({}))) {
      const std::string path = fmt::format("{}.{}", stem, files.size());
      std::ofstream(path, std::ios::binary)
          .write(reinterpret_cast<const char*>(tensor.data()), static_cast<std::streamsize>(tensor.bytes()));
      files.push_back({{"path", path},
                       {"dtype", to_string(tensor.dtype())},
                       {"shape", std::vector(tensor.shape().begin(), tensor.shape().end())}});
    }
  }
  return files;
}

/// Microseconds for each call while this many threads call at once: the median of five rounds, after one to warm up.
double time_calls(int threads, double seconds, const std::function<void(std::size_t call)>& call) {
  constexpr int rounds = 5;
  std::vector<double> times;
  std::atomic<std::size_t> calls = 0;
  for (int round = 0; round <= rounds; ++round) {
    const std::size_t before = calls;
    Clock::time_point start;
    std::barrier ready(threads, [&]() noexcept { start = Clock::now(); });
    std::vector<std::future<Seconds>> callers(threads);
    for (std::future<Seconds>& caller : callers)
      caller = std::async(std::launch::async, [&] {
        ready.arrive_and_wait();
        Seconds spent{};
        for (; spent.count() < seconds / rounds; spent = Clock::now() - start) call(calls++);
        return spent;
      });
    Seconds longest{};
    for (std::future<Seconds>& caller : callers) longest = std::max(longest, caller.get());
    if (round > 0) times.push_back(1e6 * longest.count() / static_cast<double>(calls - before));
  }
  std::ranges::sort(times);
  return times[rounds / 2];
}

struct Times {
  double alone = 0;
  double overlapped = 0;
};

Times time_both_ways(double seconds, const std::function<void(std::size_t call)>& call) {
  return {time_calls(1, seconds, call), time_calls(frames_in_flight, seconds, call)};
}

struct Row {
  std::string name;
  Times skerry;
  /// Of as many bytes as the chain reads and writes.
  Times copy;
  /// With frames in flight, for each other shape of block.
  std::string blocks;
  /// What the peer needs to repeat it.
  Json job;
};

Row time_chain(const std::filesystem::path& file, const TimingOptions& options, const test::ScratchFolder& folder) {
  const test::KitCase chain = test::load_kit_case(file);
  Row row{file.stem().extension().string().substr(1)};
  std::vector<Data> inputs;
  for (const Data& like : chain.samples.at(0).inputs)
    inputs.push_back(like.is_list() ? Data(regions_in(options.size))
                                    : Data(picture_of(like.image().format(), options.size, inputs.size() + 1)));
  const double rotated_bytes = rotated_bytes_a_pixel * std::min(options.size.width * options.size.height, 1920 * 1080);
  std::vector<std::vector<Data>> sets(
      static_cast<std::size_t>(rotated_bytes / static_cast<double>(bytes_in_all(inputs))) + frames_in_flight);
  for (std::vector<Data>& set : sets) set = Data(inputs).to(options.target).list();

  std::vector<Data> outputs(1);
  for (const auto& [api, block, plan] : chain.builds) {
    if (api != options.target.api_name()) continue;
    Runner runner(plan, options.target, true);
    const auto call = [&](std::size_t number) {
      Data output;
      runner.run(sets[number % sets.size()], {&output, 1});
    };
    if (!block.empty()) {
      row.blocks += fmt::format(" {}: {:.1f}", block, time_calls(frames_in_flight, options.seconds, call));
      continue;
    }
    row.skerry = time_both_ways(options.seconds, call);
    runner.run(sets[0], outputs);
  }

  const Shape moved{(bytes_in_all(inputs) + bytes_in_all(outputs)) / 2};
  const Tensor filled(DType::u8, moved);
  std::ranges::generate(filled.values<std::uint8_t>(),
                        std::minstd_rand());  // NOLINT(*-random-generator-seed, cert-msc*)
  std::vector<Tensor> sources(sets.size() * 2);
  for (Tensor& source : sources) source = filled.to(options.target);
  row.copy = time_both_ways(options.seconds, [&](std::size_t number) {
    sources[number % sources.size()].copy_to(Tensor(DType::u8, moved, options.target));
  });
  row.job = {{"name", row.name},
             {"sets", sets.size()},
             {"inputs", written(inputs, folder / (row.name + ".in"))},
             {"outputs", written(outputs, folder / (row.name + ".out"))}};
  return row;
}

/// For each chain, PyTorch's time and the share of elements in which it differs. Or else a text that says why not.
Json time_peer(const std::vector<Row>& rows, const TimingOptions& options, const test::ScratchFolder& folder) {
  if (options.target.api != Target::Api::cuda) return "it is only run beside cuda";
  Json jobs = Json::array();
  for (const Row& row : rows) jobs.push_back(row.job);
  const Json request{{"device", options.target.name()}, {"seconds", options.seconds}, {"chains", jobs}};
  const std::string answer = folder / "answer.json";
  const std::vector<std::string> command{"python3", options.peer, folder.write("request.json", request.dump()), answer};
  if (!run_child(command).succeeded()) return "python3 has no PyTorch for this card, or that failed";
  return Json::parse(std::ifstream(answer));
}

}  // namespace

std::string time_chains(std::span<const std::filesystem::path> files, const TimingOptions& options) {
  const test::ScratchFolder folder;
  std::vector<Row> rows;
  for (const std::filesystem::path& file : files) rows.push_back(time_chain(file, options, folder));
  const Json peer = time_peer(rows, options, folder);

  std::string text = fmt::format(
      "{}x{}, in microseconds for each frame: one at a time / {} in flight. PyTorch's calls are queued without a "
      "wait.\n\n"
      "| Chain | Skerry | Copy | Skerry over copy | PyTorch | PyTorch over Skerry | Elements that differ | Other "
      "blocks |\n"
      "|---|---|---|---|---|---|---|---|\n",
      options.size.width, options.size.height, frames_in_flight);
  Times logarithms;
  for (const auto& [name, skerry, copy, blocks, job] : rows) {
    text += fmt::format("| {} | {:.1f} / {:.1f} | {:.1f} / {:.1f} | {:.2f} / {:.2f} |", name, skerry.alone,
                        skerry.overlapped, copy.alone, copy.overlapped, skerry.alone / copy.alone,
                        skerry.overlapped / copy.overlapped);
    if (peer.is_string()) {
      text += fmt::format(" | | |{} |\n", blocks);
      continue;
    }
    const double time = peer.at(name).at("microseconds");
    text += fmt::format(" {:.1f} | {:.2f} / {:.2f} | {:.3f}% |{} |\n", time, time / skerry.alone,
                        time / skerry.overlapped, 100 * peer.at(name).at("differing").get<double>(), blocks);
    logarithms.alone += std::log(time / skerry.alone);
    logarithms.overlapped += std::log(time / skerry.overlapped);
  }
  if (peer.is_string()) return text + fmt::format("\nPyTorch was not run: {}.\n", peer.get<std::string>());
  const auto count = static_cast<double>(rows.size());
  return text + fmt::format("\nPyTorch {} over Skerry, in the geometric mean: {:.2f} / {:.2f}\n",
                            peer.at("version").get<std::string>(), std::exp(logarithms.alone / count),
                            std::exp(logarithms.overlapped / count));
}

}  // namespace skerry::kit
