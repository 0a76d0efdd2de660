#include "job/dump.hpp"

#include <algorithm>
#include <cmath>

#include "core/fail.hpp"
#include "core/node.hpp"
#include "io/sinks/text_file.hpp"
#include "job/caption.hpp"
#include "ops/model_call.hpp"
#include "ops/sampling.hpp"
#include "ops/to_tensor.hpp"
#include "skerry/files.hpp"
#include "skerry/model.hpp"

namespace skerry::job {
namespace {

/// A model's tensors take megabytes a frame, so a whole video would fill the disk.
constexpr std::int64_t usual_frames = 10;

std::string plain(std::string name) {
  std::ranges::replace_if(name, [](unsigned char c) { return c < 128 && std::isalnum(c) == 0 && c != '-'; }, '_');
  return name.substr(0, 60);
}

struct Range {
  explicit Range(const std::vector<double>& numbers) {
    for (const double number : numbers) {
      if (!std::isfinite(number)) continue;
      least = std::min(least, number);
      greatest = std::max(greatest, number);
      sum += number;
      ++finite;
    }
  }

  double least = std::numeric_limits<double>::infinity();
  double greatest = -least;
  double sum = 0;
  std::size_t finite = 0;
};

std::string describe(const Tensor& tensor) {
  const Range range(tensor.numbers());
  std::string text = fmt::format("{} {}", to_string(tensor.dtype()), to_string(tensor.shape()));
  if (range.finite > 0)
    text += fmt::format(", min {:.6g}, max {:.6g}, mean {:.6g}", range.least, range.greatest,
                        range.sum / static_cast<double>(range.finite));
  if (range.finite < tensor.elements()) text += fmt::format(", {} not finite", tensor.elements() - range.finite);
  return text;
}

/// The numbers that are shown as black and as white: the narrowest usual range that holds them all, or else their own.
std::pair<double, double> black_and_white(const Range& range) {
  constexpr double slack = 1e-3;
  for (const auto& [low, high] : {std::pair(0.0, 1.0), {-1.0, 1.0}, {0.0, 255.0}})
    if (range.least >= low - slack && range.greatest <= high + slack) return {low, high};
  return {range.least, std::max(range.greatest, range.least + slack)};
}

/// The parameters of the `to_tensor` that the model's keys and metadata put before an input. Nothing if they do not say
/// how to prepare a picture for it, so that it can only have been fed a tensor.
std::optional<Params> preprocessing_of(const ModelActivity& run, std::size_t index) {
  const Type picture = Type::image({}, picture_axes(run.inputs[index].shape(), {}).size);
  std::vector<Argument> arguments;
  arguments.reserve(run.inputs.size());
  for (std::size_t i = 0; i < run.inputs.size(); ++i)
    arguments.emplace_back(input(std::to_string(i), i == index ? picture : run.inputs[i].type()));
  try {
    const Value outputs = step("infer", std::move(arguments), {{"model", run.model}});
    for (const Value& value : in_order({&primitive(outputs), 1}))
      if (is_to_tensor(value.node())) return value.node().operation.params;
    return std::nullopt;
  } catch (const UsageError&) {
    return std::nullopt;
  }
}

/// Bytes of height x width x BGR or gray, if the input has the shape of one picture. A caption says what the channels
/// hold, since the colours are shown as they were in the frame, whatever their order and their range.
std::optional<Tensor> as_picture(const ModelActivity& run, std::size_t input) {
  const Tensor& tensor = run.inputs[input];
  std::vector<std::int64_t> axes(tensor.shape().begin(), tensor.shape().end());
  if (axes.size() == 4 && axes[0] == 1) axes.erase(axes.begin());
  if (axes.size() == 2) axes.push_back(1);
  const auto colours = [](std::int64_t length) { return length == 1 || length == 3; };
  if (axes.size() != 3 || !(colours(axes[0]) || colours(axes[2]))) return std::nullopt;
  const bool planes = colours(axes[0]);
  if (planes) std::ranges::rotate(axes, axes.begin() + 1);
  if (axes[0] < 2 || axes[1] < 2) return std::nullopt;

  const std::optional<Params> preprocessing = preprocessing_of(run, input);
  const bool bgr = preprocessing && Sampling(*preprocessing).color == Color::bgr;
  const std::vector<double> numbers = tensor.numbers();
  const auto [black, white] = black_and_white(Range(numbers));
  const std::int64_t pixels = axes[0] * axes[1];
  const std::int64_t channels = axes[2];
  std::vector<double> levels(numbers.size());
  for (std::int64_t i = 0; i < pixels; ++i) {
    for (std::int64_t c = 0; c < channels; ++c) {
      const double number = numbers[planes ? (c * pixels) + i : (i * channels) + c];
      levels[(i * channels) + (bgr ? c : channels - 1 - c)] = 255 * (number - black) / (white - black);
    }
  }
  std::vector<std::string> lines;
  if (preprocessing) lines = describe_channels(*preprocessing);
  if (!preprocessing && channels == 3) lines.emplace_back("channels 0, 1 and 2 are shown as red, green and blue");
  lines.push_back(fmt::format("black is {:.4g} and white is {:.4g}", black, white));
  return with_caption(Tensor::of(DType::u8, Shape(axes), levels), lines);
}

}

Dump::Dump(const std::string& folder, std::shared_ptr<io::FileGuard> guard)
    : folder_(folder), guard_(std::move(guard)) {
  std::error_code error;
  std::filesystem::create_directories(folder_, error);
  if (error) fail("the dump: cannot make the folder {}: {}", folder, error.message());
  guard_->check(folder_ / "ranges.txt", "the dump");
}

bool Dump::wants(const ModelActivity& run, const FeedOptions& feed) {
  const std::pair now(feed.number, run.frame);
  const std::scoped_lock lock(mutex_);
  const bool first = first_runs_.try_emplace(run.model.get(), now).first->second == now;
  if (!feed.partial) return first || feed.limited || run.frame < usual_frames;
  std::set<std::int64_t>& frames = first_frames_[feed.number];
  if (std::ssize(frames) < usual_frames) frames.insert(run.frame);
  return first || feed.limited || frames.contains(run.frame);
}

void Dump::write(const std::string& name, const Tensor& tensor) {
  guard_->check(folder_ / name, "the dump");
  const auto sink = save("dump", folder_ / name, {.source = {.single = true}});
  sink->write(Result(std::make_shared<Signature>(Signature{.names = {"dump"}}), {tensor}));
  sink->finish();
}

void Dump::add(const ModelActivity& run, const FeedOptions& feed) {
  if (!wants(run, feed)) return;
  const ModelData& model = *run.model;
  std::string start = plain(std::string(run.island));
  if (feed.numbered) start += fmt::format(".stream{}", feed.number);
  start += fmt::format(".frame{}", run.frame);
  if (run.entry) start += fmt::format(".region{}", *run.entry);
  const auto write_array = [&](std::string_view side, std::size_t index, const ModelPort& port, const Tensor& tensor) {
    std::string name = fmt::format("{}.{}{}.{}", start, side, index, plain(port.name));
    write(name + ".npy", tensor);
    const std::string range = describe(tensor);
    const std::scoped_lock lock(mutex_);
    ranges_[name + ".npy"] = range;
    return name;
  };
  for (std::size_t i = 0; i < run.inputs.size(); ++i) {
    const ModelPort& port = model.info.inputs[i];
    const std::string name = write_array("input", i, port, run.inputs[i]);
    if (const auto picture = as_picture(run, i)) write(name + ".png", *picture);
  }
  for (std::size_t i = 0; i < std::min(run.outputs.size(), model.info.outputs.size()); ++i)
    write_array("output", i, model.info.outputs[i], run.outputs[i]);
}

void Dump::finish() {
  io::TextFile file(folder_ / "ranges.txt");
  const std::scoped_lock lock(mutex_);
  for (const auto& [name, range] : ranges_) file.write(fmt::format("{}: {}\n", name, range));
  file.finish();
}

}
