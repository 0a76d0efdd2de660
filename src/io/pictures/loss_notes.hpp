#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>

namespace skerry::io {

/// These two notes follow the name of a picture.
inline constexpr std::string_view depth_lost =
    "it was cut to 8 bits, as any other deep picture will be; to keep all values, add --depth keep, or set `depth`";
inline constexpr std::string_view alpha_lost =
    "its transparency was dropped, as any other picture's will be, so hidden colours show; add --alpha white or "
    "--alpha keep, or set `alpha`";

/// Lets only the first of each through, and all other notes. Its handlers share what has been said.
class LossNotes {
 public:
  using Handler = std::function<void(const std::string&)>;

  Handler said_once(Handler handler) const {
    if (!handler) return handler;
    return [said = said_, handler = std::move(handler)](const std::string& text) {
      if (text.ends_with(depth_lost) && said->depth.exchange(true)) return;
      if (text.ends_with(alpha_lost) && said->alpha.exchange(true)) return;
      handler(text);
    };
  }

 private:
  struct Said {
    std::atomic<bool> depth;
    std::atomic<bool> alpha;
  };

  std::shared_ptr<Said> said_ = std::make_shared<Said>();
};

}
