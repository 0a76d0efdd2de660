#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

namespace skerry::io {

/// What a picture can lose by default.
enum class Loss : std::uint8_t { depth, alpha };

/// Has each kind of loss told only once, among all of the handlers that it has wrapped.
class LossNotes {
 public:
  using Handler = std::function<void(const std::string&)>;

  /// One that is wrapped already stays with the others of its job or folder.
  Handler said_once(Handler handler) const {
    if (!handler || handler.target<Wrapped>() != nullptr) return handler;
    return Wrapped{std::move(handler), said_};
  }

  static void tell(const Handler& handler, Loss loss, const std::string& text) {
    const auto* wrapped = handler.target<Wrapped>();
    if (wrapped == nullptr) return;
    // A folder's pictures are decoded on several threads.
    const std::scoped_lock lock(wrapped->said->mutex);
    if (!std::exchange(wrapped->said->told[static_cast<int>(loss)], true)) handler(text);
  }

 private:
  struct Said {
    std::mutex mutex;
    std::array<bool, 2> told{};
  };
  struct Wrapped {
    Handler handler;
    std::shared_ptr<Said> said;

    void operator()(const std::string& text) const { handler(text); }
  };

  std::shared_ptr<Said> said_ = std::make_shared<Said>();
};

}
