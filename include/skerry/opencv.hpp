#pragma once

// Optional: `cv::Mat` both ways. Nothing is copied, and each result keeps the memory that it shares alive.
// All of it is inline, so it works with the OpenCV that your program uses.

#include <opencv2/core.hpp>
#include <optional>
#include <vector>

#include "skerry/image.hpp"

namespace SKERRY_API skerry {

namespace detail {

inline constexpr std::array<std::pair<DType, int>, 8> cv_depths{{{DType::u8, CV_8U},
                                                                 {DType::i8, CV_8S},
                                                                 {DType::u16, CV_16U},
                                                                 {DType::i16, CV_16S},
                                                                 {DType::i32, CV_32S},
                                                                 {DType::f16, CV_16F},
                                                                 {DType::f32, CV_32F},
                                                                 {DType::f64, CV_64F}}};

/// Lets a matrix hold an `Owner` in the place of memory of its own.
class OwnerAllocator final : public cv::MatAllocator {
 public:
  static cv::Mat attach(cv::Mat mat, const Owner& owner) {
    if (!owner) return mat;
    // Never destroyed, since a static matrix may need it at exit.
    static const auto* const allocator = new OwnerAllocator;
    mat.u = new cv::UMatData(allocator);
    mat.u->data = mat.u->origdata = mat.data;
    mat.u->size = static_cast<std::size_t>(mat.dataend - mat.data);
    mat.u->userdata = new Owner(owner);
    mat.u->refcount = 1;
    return mat;
  }

  cv::UMatData* allocate(int dims, const int* sizes, int type, void* data, std::size_t* steps, cv::AccessFlag access,
                         cv::UMatUsageFlags usage) const override {
    return cv::Mat::getStdAllocator()->allocate(dims, sizes, type, data, steps, access, usage);
  }
  bool allocate(cv::UMatData* data, cv::AccessFlag /*access*/, cv::UMatUsageFlags /*usage*/) const override {
    return data != nullptr;
  }
  void deallocate(cv::UMatData* data) const override {
    delete static_cast<Owner*>(data->userdata);
    delete data;
  }
};

}

/// As in `CV_8U`.
inline int to_cv_depth(DType dtype) {
  for (const auto& [ours, theirs] : detail::cv_depths)
    if (ours == dtype) return theirs;
  throw UsageError("a cv::Mat cannot hold " + std::string(to_string(dtype)) + " elements; cast them first");
}

inline DType from_cv_depth(int depth) {
  for (const auto& [ours, theirs] : detail::cv_depths)
    if (theirs == depth) return ours;
  throw UsageError("Skerry has no element type for OpenCV's depth " + std::to_string(depth) + "; use convertTo first");
}

/// One plane of an image.
inline cv::Mat as_mat(const Image& image, int plane = 0) {
  const PixelFormat& format = image.format();
  const Size size = format.plane_size(plane, image.size());
  const int type = CV_MAKETYPE(to_cv_depth(format.dtype), format.plane_channels(plane));
  const auto stride = static_cast<std::size_t>(image.plane(plane).stride);
  return detail::OwnerAllocator::attach({size.height, size.width, type, image.plane(plane).data, stride},
                                        image.owner());
}

/// A matrix of one channel with the tensor's axes, or one row if it has under two. A tensor that is not packed is
/// copied.
inline cv::Mat as_mat(const Tensor& tensor) {
  const Tensor packed = tensor.packed();
  std::vector<int> sizes(packed.shape().begin(), packed.shape().end());
  while (sizes.size() < 2) sizes.insert(sizes.begin(), 1);
  return detail::OwnerAllocator::attach({sizes, to_cv_depth(packed.dtype()), packed.data()}, packed.owner());
}

/// Without `color`, 1, 3 and 4 channels are gray, BGR and BGRA. For planar YUV, give the planes to `Image::view`.
inline Image as_image(const cv::Mat& mat, std::optional<Color> color = {}) {
  if (mat.empty() || mat.dims != 2 || mat.channels() > 4)
    throw UsageError("this cv::Mat is not an image: it needs two axes, at least one pixel, and 1 to 4 channels");
  constexpr std::array usual{Color::gray, Color::plain, Color::bgr, Color::bgra};
  const Color chosen = color.value_or(usual[static_cast<std::size_t>(mat.channels() - 1)]);
  const DType dtype = from_cv_depth(mat.depth());
  const PixelFormat format =
      chosen == Color::plain ? PixelFormat::plain(mat.channels(), dtype) : PixelFormat::of(chosen, dtype);
  if (format.planar() || format.channels != mat.channels())
    throw UsageError("a cv::Mat of " + std::to_string(mat.channels()) + " channels cannot hold " + to_string(format));
  return Image::view(format, {mat.cols, mat.rows}, mat.data, static_cast<std::ptrdiff_t>(mat.step[0]),
                     std::make_shared<cv::Mat>(mat));
}

/// The matrix's axes, and one more for its channels if it has several.
inline Tensor as_tensor(const cv::Mat& mat) {
  if (mat.empty()) return {};
  Shape shape;
  Shape strides;
  for (int axis = 0; axis < mat.dims; ++axis) {
    shape.push_back(mat.size[axis]);
    strides.push_back(static_cast<std::int64_t>(mat.step[axis]));
  }
  if (mat.channels() > 1) {
    shape.push_back(mat.channels());
    strides.push_back(static_cast<std::int64_t>(mat.elemSize1()));
  }
  return Tensor::view(from_cv_depth(mat.depth()), shape, mat.data, strides, std::make_shared<cv::Mat>(mat));
}

}
