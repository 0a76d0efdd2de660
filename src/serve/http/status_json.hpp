// The status, as the routes give it.
#pragma once

#include <array>

#include "serve/status.hpp"

namespace skerry::serve::http {

/// In the order of `SourceStatus::State`.
inline constexpr std::array source_states{"waiting", "connecting", "running", "lost", "ended", "failed"};

std::string source_json(const SourceStatus& source);
std::string sources_json(const Status& status);
std::string status_json(const Status& status, bool has_token);

}
