// Checks and parameters that the type rules of image ops share.
#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "skerry/graph.hpp"

namespace skerry {

/// The longest side that an op makes or samples from. OpenCV's warps hold coordinates in 16 bits.
inline constexpr int max_side = 32766;

// Values for `Op::tolerance`.
/// The backends compute the same in f32, but in another order or with fused multiply-adds.
inline constexpr double float_rounding = 1e-5;
/// Even float results are only as good as 8-bit ones, since a backend rounds or uses tables on the way. Results
/// may be centred on 0, so their range is up to twice their largest value.
inline constexpr double one_level_of_u8 = 2.0 / 255;

/// The type of input number `index`. These refuse an input of another kind.
const Type& image_input(const Operation& operation, std::size_t index = 0);
void expect_region(const Operation& operation, std::size_t index);

/// Refuses any other element type.
void expect_dtype(const Type& type, std::initializer_list<DType> allowed);
/// Refuses all but u8, u16, i16, i32 and f32.
void expect_pixel_dtype(const Type& type);
/// The first input, if it is an image of one of these element types, and within the limits.
const Type& image_of(const Operation& operation, std::initializer_list<DType> dtypes);
/// Refuses a side above `max_side`.
Size within_limits(Size size);

/// The length that two inputs share, where either may be `any_size`. `what` is a plural, such as "widths".
std::int64_t common_length(std::int64_t a, std::int64_t b, std::string_view what);
/// The size that all the images among the inputs share.
Size common_size(const Operation& operation);

/// One number for each channel, from a parameter that has one number or that many.
std::vector<double> per_channel(std::span<const double> numbers, int channels, std::string_view name);

// Values for `Op::footprint`.
Footprint reads_own_pixel(const Operation& operation);
/// From anywhere in one image. It does not hold beside a second image, or a `value` for each channel.
Footprint reads_own_channel(const Operation& operation);
/// Of a filter that treats each channel by itself.
Footprint window_footprint(Size window);

/// The parameter `border`: constant, replicate, reflect, reflect_101 and, if `wraps`, wrap.
Param border_param(const char* fallback, bool wraps = false);
/// The parameter `value`: the pixel of a constant border.
Param border_value_param();

}
