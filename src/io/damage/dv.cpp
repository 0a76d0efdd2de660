// Raw DV is frames whose size follows from the television system that their header names.

extern "C" {
#include <libavcodec/dv_profile.h>
}

#include "io/damage/bytes.hpp"
#include "io/damage/framing.hpp"

namespace skerry::io {
namespace {

class Dv : public ContainerFraming {
 public:
  Unit next(std::string_view bytes, std::int64_t position) override {
    if (position == 0 && leading_zeros(bytes) >= long_zero_run) return Unit::broken();
    // The first block of the first sequence. Other bits there are arbitrary.
    const bool is_header = bits_at(bytes, 0, 3) == 0 && bytes[0] != 0 && bits_at(bytes, 8, 4) == 0;
    if (!is_header) return Unit::junk();
    const AVDVProfile* stated = av_dv_frame_profile(profile_, reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                                    static_cast<unsigned>(bytes.size()));
    if (stated != nullptr) profile_ = stated;
    return profile_ == nullptr ? Unit::junk() : Unit{profile_->frame_size};
  }

 private:
  const AVDVProfile* profile_ = nullptr;
};

}

std::unique_ptr<ContainerFraming> dv_framing() { return std::make_unique<Dv>(); }

}
