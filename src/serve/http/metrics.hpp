#pragma once

#include "serve/http/traffic.hpp"
#include "serve/status.hpp"

namespace skerry::serve::http {

/// In Prometheus's text format. The status must have its details.
std::string metrics_text(const Status& status, const Traffic& traffic);

}
