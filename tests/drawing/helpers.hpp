#pragma once

#include <gmock/gmock.h>

#include <opencv2/imgproc.hpp>

#include "skerry/opencv.hpp"
#include "skerry/pipeline.hpp"
#include "support/support.hpp"

namespace skerry::test {

/// What `build` makes of these two inputs.
inline Data run_on(const Data& first, const Data& second, const std::function<Value(Value, Value)>& build) {
  const Value a = input("a");
  const Value b = input("b");
  return compile({{a, b}, {build(a, b)}}, {.backends = {"opencv"}})({first, second}).outputs()[0];
}

inline Data run_on(const Data& only, const std::function<Value(Value)>& build) {
  return run_on(only, only, [&](Value in, Value) { return build(in); });
}

inline Image flat(Size size, int type = CV_8UC3, double level = 0) {
  return as_image(cv::Mat(size.height, size.width, type, cv::Scalar::all(level)));
}

}
