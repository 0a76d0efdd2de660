// Lets an op say that it needs less of a picture than all its pixels, so that a JPEG can be decoded at a smaller size.
#pragma once

#include <functional>
#include <string>

#include "skerry/op.hpp"

namespace skerry {

/// The size to which an op scales a whole picture of this size, before it looks at it.
using ScaledSize = std::function<Size(Size picture)>;
/// Null for a use whose result would be of another size, or of another part, for a smaller copy of its first input.
using Resampler = ScaledSize (*)(const Operation&);

/// These two are for static initialisers, which is why they return a value.
bool add_resampler(const Op& op, Resampler resampler);
/// The op reads only the size of the image at this port.
bool add_size_port(const Op& op, std::string port);

/// Each is about one input of the operation. The first gives null if it is not resampled so.
ScaledSize scaled_size(const Operation& operation, std::size_t input);
bool reads_only_size(const Operation& operation, std::size_t input);

}
