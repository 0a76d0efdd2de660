#pragma once

#include "serve/http/access.hpp"
#include "serve/http/traffic.hpp"
#include "serve/service.hpp"

namespace skerry::serve::http {

/// The routes of docs/serving.md, as a `Router`. All that it is given must outlive it.
Router make_router(Service& service, Access& access, const Traffic& traffic);

}
