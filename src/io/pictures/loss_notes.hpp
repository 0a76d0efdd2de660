#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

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
      const bool of_depth = text.ends_with(depth_lost);
      if (!of_depth && !text.ends_with(alpha_lost)) return handler(text);
      // A folder's pictures are decoded on several threads.
      const std::scoped_lock lock(said->mutex);
      if (!std::exchange(of_depth ? said->depth : said->alpha, true)) handler(text);
    };
  }

 private:
  struct Said {
    std::mutex mutex;
    bool depth = false;
    bool alpha = false;
  };

  std::shared_ptr<Said> said_ = std::make_shared<Said>();
};

}
