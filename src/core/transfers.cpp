#include "core/transfers.hpp"

#include <algorithm>

namespace skerry {
namespace {

bool is_written_on_device(const Plan& plan, const Slot& slot) {
  return slot.writer >= 0 && plan.islands[slot.writer].target.is_device();
}

}  // namespace

bool is_read_on_device(const Plan& plan, const Slot& slot) {
  return std::ranges::any_of(slot.readers, [&](int reader) { return plan.islands[reader].target.is_device(); });
}

bool is_uploaded(const Plan& plan, const Slot& slot) {
  if (!is_read_on_device(plan, slot)) return false;
  if (slot.type.kind() == Kind::image) return !is_written_on_device(plan, slot);
  // A few constant numbers are part of the kernel.
  return slot.type.kind() == Kind::tensor && (slot.constant.empty() || slot.type.shape().elements() > 4);
}

bool is_downloaded(const Plan& plan, const Slot& slot) {
  return is_written_on_device(plan, slot) &&
         (slot.kept || slot.type.kind() != Kind::image ||
          std::ranges::any_of(slot.readers, [&](int reader) { return !plan.islands[reader].target.is_device(); }));
}

}  // namespace skerry
