#pragma once

/// A type of the user's own, which flows through a pipeline as the type "Exposure".
struct Exposure {
  double brightness = 0;
  /// The brightness, smoothed over the frames of one source.
  double usual = 0;
};

/// Defines the op `exposure`. The `skerry` program calls this when given `--plugin`.
extern "C" [[gnu::visibility("default")]] void skerry_plugin();
