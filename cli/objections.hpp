// Tests of whether a model's output can be what a guess takes it for. Each gives the reason why not, or else nothing.
#pragma once

#include <optional>
#include <string>

#include "skerry/image.hpp"

namespace skerry::cli {

/// How a map, which has numbers for each place of the input, lies in a tensor.
struct MapAxes {
  Size size;
  std::int64_t channels = 1;
  bool channels_last = false;
};

/// Nothing unless two axes have the aspect ratio of the input, and at least an eighth of its sides.
std::optional<MapAxes> map_axes(const Shape& shape, Size input);

/// Along the last axis that is longer than 1.
std::string unlike_probabilities(const Tensor& output);
std::string unlike_logits(const Tensor& output);
/// Places in the input, which may lie a little outside it.
/// Whether a YOLO's rows have scores of classes straight after the box. With an objectness there, the scores after it
/// are those of an object that is taken for granted, and so are high on the background too.
bool lacks_objectness(const Tensor& rows);
std::string unlike_yolov6(const Tensor& rows);
std::string unlike_fractions(const Tensor& output);
std::string unlike_mask(const Tensor& output);
/// Class numbers, or a probability or a logit for each class.
std::string unlike_classes(const Tensor& output, const MapAxes& map);
std::string unlike_picture(const Tensor& output, const MapAxes& map, const Image& picture);

}
