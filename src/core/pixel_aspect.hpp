// Carries the shape of a pixel from a source's frames to the pictures and regions that are made from them.
//
// Coordinates stay those of the stored picture. A 720x576 frame that is shown at 16:9 has pixels of aspect 1.42, so a
// square on the screen is a region of 100x142. Plans know nothing of this: like sizes, it is worked out at run time.
#pragma once

#include <functional>

#include "skerry/backend.hpp"

namespace skerry {

/// 1 for an aspect so near to it that only rounded sides made the difference, and for one that cannot be meant.
double settled_pixel_aspect(double aspect);

/// An image's or a tensor's type, with the pixels' aspect.
Type run_time_type(const Data& data);

/// The output's type, with the aspect that its type rule gave it, or else the one that its geometry implies. Pixels
/// that were square stay so; others keep the picture's shape on the screen through a resize.
Type with_inherited_aspect(const Operation& sized);

/// After a kernel: gives the aspect of its inputs to the picture or the regions that it has made.
void pass_on_pixel_aspect(const Operation& operation, Call& call);

/// The lengths of a region's top and left sides on the screen, in units of a pixel's height.
std::pair<double, double> sides_on_screen(const Region& region, double pixel_aspect);

using KernelFunction = std::function<void(const Operation&, Call&)>;

/// For a kernel that makes a region from its first input, and deals in lengths or angles: it gets square pixels.
KernelFunction in_screen_coordinates(KernelFunction kernel);

}
