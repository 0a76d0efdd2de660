// What the type rule and the kernel of `events` share.
#pragma once

namespace skerry {

/// The name of the `Object` that holds a `std::string`, which is also its JSON. Parquet has it as a plain string.
inline constexpr const char* text_type = "skerry:text";

}
