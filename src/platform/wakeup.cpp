#include "platform/wakeup.hpp"

#include <fmt/core.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "skerry/error.hpp"

namespace skerry {

Wakeup::Wakeup() : descriptor_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (descriptor_ < 0)
    throw Error(fmt::format("cannot open another descriptor: {}; raise the limit on open files", std::strerror(errno)));
}

Wakeup::~Wakeup() { close(descriptor_); }

void Wakeup::raise() const { eventfd_write(descriptor_, 1); }

void Wakeup::clear() const {
  eventfd_t count = 0;
  eventfd_read(descriptor_, &count);
}

}  // namespace skerry
