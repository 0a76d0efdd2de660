// A graph together with its models, as bundles and `graph_to_bytes` hold it.
#pragma once

#include <functional>

#include "models/cache.hpp"
#include "store/codec.hpp"

namespace skerry {

/// Raised when a file that Skerry has always read comes in another pixel format. A bundle without it has 1.
inline constexpr int readers_version = 2;

/// The keys `graph` and `models` of an archive's content. The models are all that `encoder` has met, so call it last.
store::Json encode_with_models(store::Encoder& encoder, const Graph& graph,
                               const std::function<CacheEntries(const Model&)>& entries_of = {});

/// Loads the models into `decoder`, so call it first.
Graph decode_with_models(store::Decoder& decoder);

}  // namespace skerry
