#include "support/support.hpp"

#include <cmath>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <random>

namespace skerry::test {
namespace {

class ListSource : public Source {
 public:
  explicit ListSource(std::vector<Data> frames) : frames_(std::move(frames)) {}

  SourceInfo info() const override { return {.name = "stub", .rate = rate}; }
  std::optional<Frame> read() override {
    if (next_ == frames_.size()) return std::nullopt;
    const std::size_t index = next_++;
    return Frame{.data = frames_[index], .time = static_cast<double>(index) / rate};
  }

 private:
  static constexpr double rate = 25;
  std::vector<Data> frames_;
  std::size_t next_ = 0;
};

double tensor_difference(const Tensor& a, const Tensor& b) {
  if (a == b) return 0;
  const std::vector<double> left = a.numbers();
  const std::vector<double> right = b.numbers();
  double largest = 0;
  for (std::size_t i = 0; i < left.size(); ++i) {
    if (std::isnan(left[i]) != std::isnan(right[i])) return std::numeric_limits<double>::infinity();
    largest = std::fmax(largest, std::abs(left[i] - right[i]));
  }
  return largest;
}

std::pair<double, double> noise_range(const PixelFormat& format) {
  switch (format.dtype) {
    case DType::u8:
      return {0, 255};
    case DType::u16:
      return {0, format.planar() ? 1023 : 65535};
    case DType::i16:
      return {-32768, 32767};
    default:
      return {-255, 255};
  }
}

}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

Image noise(PixelFormat format, Size size, unsigned seed) {
  Image image(format, size);
  std::minstd_rand random(seed);
  const auto [low, high] = noise_range(format);
  const double step = (high - low) / std::minstd_rand::max();
  for (int plane = 0; plane < format.planes(); ++plane) {
    const Tensor target = image.tensor(plane);
    std::vector<double> numbers(target.elements());
    for (double& number : numbers) number = low + (step * static_cast<double>(random()));
    Tensor::of(format.dtype, target.shape(), numbers).copy_to(target);
  }
  return image;
}

double max_difference(const Data& a, const Data& b) {
  if (a.type() != b.type()) return std::numeric_limits<double>::infinity();
  double largest = 0;
  if (a.is_list()) {
    if (a.list().size() != b.list().size()) return std::numeric_limits<double>::infinity();
    for (std::size_t i = 0; i < a.list().size(); ++i)
      largest = std::fmax(largest, max_difference(a.list()[i], b.list()[i]));
    return largest;
  }
  if (a.empty()) return 0;
  if (a.kind() != Kind::image) return tensor_difference(a.tensor(), b.tensor());
  for (int plane = 0; plane < a.image().format().planes(); ++plane)
    largest = std::fmax(largest, tensor_difference(a.image().tensor(plane), b.image().tensor(plane)));
  return largest;
}

std::shared_ptr<Source> source_of(std::vector<Data> frames) { return std::make_shared<ListSource>(std::move(frames)); }

ScratchFolder::ScratchFolder() {
  std::string pattern = std::filesystem::temp_directory_path() / "skerry-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw Error("cannot make a scratch folder");
  path_ = pattern;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string ScratchFolder::write(const std::string& name, std::string_view bytes) const {
  const std::filesystem::path file = path_ / name;
  std::filesystem::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << bytes;
  return file;
}

}
