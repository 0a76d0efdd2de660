#pragma once

#include "serve/http/message.hpp"

namespace skerry::serve::http {

/// A file of src/serve/page/, which the build embeds.
std::optional<Response> page_file(std::string_view name);

}
