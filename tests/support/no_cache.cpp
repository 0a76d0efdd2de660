#include <cstdlib>

namespace {

/// Tests neither use nor fill the user's cache. One that is about the cache gives it a folder, and switches it on.
[[maybe_unused]] const int switched_off = setenv("SKERRY_CACHE_MB", "0", 1);

}  // namespace
