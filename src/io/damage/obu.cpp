// Raw AV1 is a row of open bitstream units (OBUs), each a type and a size in LEB128.

#include "io/damage/bytes.hpp"
#include "io/damage/framing.hpp"

namespace skerry::io {
namespace {

class Obu : public ContainerFraming {
 public:
  Unit next(std::string_view bytes, std::int64_t /*position*/) override {
    const bool has_size = bits_at(bytes, 6) == 1;
    if (bits_at(bytes, 0) == 1 || !has_size) return Unit::junk();
    std::size_t at = 1 + bits_at(bytes, 5);
    std::int64_t size = 0;
    for (int shift = 0; shift < 56; shift += 7) {
      const unsigned byte = byte_at(bytes, at++);
      size |= std::int64_t{byte & 127U} << shift;
      if (byte < 128) break;
    }
    return {static_cast<std::int64_t>(at) + size};
  }
};

}

std::unique_ptr<ContainerFraming> obu_framing() { return std::make_unique<Obu>(); }

}
