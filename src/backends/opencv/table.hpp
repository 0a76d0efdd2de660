// The backend `opencv` is a table of kernels, one for each op. It is the fallback, and the reference for fused kernels.

#pragma once

#include <functional>
#include <opencv2/imgproc.hpp>
#include <span>
#include <string>

#include "skerry/backend.hpp"
#include "skerry/opencv.hpp"

namespace skerry::opencv {

/// Adds a kernel to the backend `opencv`, and turns its `cv::Exception`s into `Error`s.
/// Like `add_mat_kernel`, it returns a value so that a static initialiser can call it.
bool add_kernel(Kernel kernel);

/// Computes `out`, which comes allocated, from one matrix for each input.
using MatKernel = std::function<void(const Operation&, std::span<const cv::Mat> in, cv::Mat& out)>;

/// For ops from packed images and tensors to one packed image. It costs a copy if the kernel replaces `out`.
bool add_mat_kernel(std::string op, MatKernel run, std::function<Verdict(const Operation&)> supports = {});

/// OpenCV's constant for the parameter `border`.
int border_of(const Params& params);

}
