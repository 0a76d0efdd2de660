// The responses that go on for as long as the client listens.
#pragma once

#include "serve/http/message.hpp"
#include "serve/service.hpp"

namespace skerry::serve::http {

/// The results' lines as server-sent events: of one source, or without a name of all.
Response results_stream(LineBroadcast& lines, const std::string& source);
/// A source's pictures as Motion JPEG. A viewer that is slow skips some.
Response picture_stream(Service& service, const std::string& source, int width);

}
