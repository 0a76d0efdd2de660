// Y4M is a line of text, and then for each frame a line that starts with FRAME, and the pixels.

#include "io/damage/bytes.hpp"
#include "io/damage/framing.hpp"

namespace skerry::io {
namespace {

class Y4m : public ContainerFraming {
 public:
  explicit Y4m(std::int64_t frame_bytes) : frame_bytes_(frame_bytes) {}

  Unit next(std::string_view bytes, std::int64_t position) override {
    const auto line = static_cast<std::int64_t>(std::min(bytes.find('\n'), bytes.size())) + 1;
    if (position == 0) return {line};
    return may_start_with(bytes, "FRAME") ? Unit{line + frame_bytes_} : Unit::junk();
  }

 private:
  std::int64_t frame_bytes_;
};

}

std::unique_ptr<ContainerFraming> y4m_framing(std::int64_t frame_bytes) { return std::make_unique<Y4m>(frame_bytes); }

}
