#include "skerry/ops/time.hpp"

#include "core/fail.hpp"
#include "ops/conversions.hpp"

namespace skerry {
namespace {

constexpr double day = 86400;

/// An op that passes any value along, but on another frame.
Op delay(std::string name, std::string doc, std::vector<Param> params = {}) {
  return {.name = std::move(name),
          .doc = std::move(doc),
          .ports = {{.doc = "Any value.", .whole = true, .entries = Entries::forwarded}},
          .params = std::move(params),
          .infer = [](const Operation& operation) { return operation.inputs[0]; },
          .stateful = true};
}

Type infer_track(const Operation& operation) {
  if (operation.inputs[0].kind() != Kind::region) refuse("it follows regions; give it the output of a detect step");
  return Type::list(Type::region());
}

[[maybe_unused]] const bool defined = [] {
  define_op(delay("every",
                  "Its input on each Nth frame, from the first. On the frames between, it is skipped, as are the steps "
                  "that read it.",
                  {{.name = "n", .kind = ParamKind::integer, .doc = "The period, in frames.", .min = 1}}));
  define_op(delay("hold", "Its input or, where that was skipped, what it last was."));
  define_op(
      delay("previous",
            "Its input as it was on the frame before. The first frame, and the first of a new size, get their own."));
  define_op(
      delay("latest",
            "The newest result of a slow branch, without waiting for it; skipped until there is one. The steps that "
            "nothing but this reads take a frame only when they are free."));
  define_op({.name = "track",
             .doc =
                 "Gives each region an `id` that stays with the same thing from frame to frame, by ByteTrack's method, "
                 "and its `age` in seconds. On frames where its input is skipped, it gives the boxes that it predicts.",
             .ports = {{.doc = "Regions, such as a detector's.", .whole = true}},
             .params = {{.name = "lifetime",
                         .doc = "For how many seconds a lost track keeps its id.",
                         .fallback = TrackOptions{}.lifetime,
                         .min = 0,
                         .max = day},
                        {.name = "hold",
                         .doc = "For how many seconds a lost track is still given, at its predicted place.",
                         .fallback = TrackOptions{}.hold,
                         .min = 0,
                         .max = day}},
             .infer = infer_track,
             .lower = lower_to_regions,
             .stateful = true});
  return true;
}();

}

Value every(Value value, int n) { return step("every", {std::move(value)}, {{"n", n}}); }
Value hold(Value value) { return step("hold", {std::move(value)}); }
Value previous(Value value) { return step("previous", {std::move(value)}); }
Value latest(Value value) { return step("latest", {std::move(value)}); }

Value track(Value regions, const TrackOptions& options) {
  return step("track", {std::move(regions)}, {{"lifetime", options.lifetime}, {"hold", options.hold}});
}

}
