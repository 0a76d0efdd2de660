// The op `track`, and the internal ops that its `lead` and its `camera` lower to.
#include "core/lasting_state.hpp"
#include "core/limits.hpp"
#include "core/node.hpp"
#include "ops/conversions.hpp"
#include "skerry/ops/time.hpp"

namespace skerry {
namespace {

constexpr double day = 86400;
constexpr double longest_lead = 30;
/// How much further than its `lead` a step looks: to learn a track's speed, or to see it confirmed too.
constexpr double slack_for_speed = 0.5;
constexpr double slack_for_confirmation = 1.5;

Type infer_track(const Operation& operation) {
  if (operation.inputs[0].kind() != Kind::region) refuse("it follows regions; give it the output of a detect step");
  if (const std::optional<std::size_t> index = operation.find("appearance")) {
    const Type& vectors = operation.inputs[*index];
    if (vectors.kind() == Kind::record) refuse("'appearance' takes one output; pick one as STEP.NAME");
    if (vectors.kind() != Kind::tensor ||
        (operation.inputs[0].is_list() && !vectors.is_list() && vectors.shape().size() != 2))
      refuse("'appearance' takes a vector for each region, as `infer_each` gives, or a tensor with a row for each");
  }
  if (const std::optional<std::size_t> index = operation.find("camera")) {
    const Type& motion = operation.inputs[*index];
    const auto has_rows = [&](int rows) { return motion.admits(Type::tensor(motion.dtype(), {rows, 3})); };
    if (!has_rows(2) && !has_rows(3))
      refuse("'camera' takes the frame, or a 2x3 or 3x3 matrix from the last frame's pixels to this one's");
  }
  return Type::list(Type::region());
}

/// Optical flow costs the same for any frame at this size, and still finds a shift to a fraction of a percent.
Value measure_camera(const Value& frame) {
  const Value gray = step("convert_color", {frame}, {{"to", Color::gray}});
  const Value small = step("resize", {gray}, {{"size", Size{384, 384}}, {"interpolation", "area"}});
  const Value corners = step("good_features_to_track", {small}, {{"limit", 150}, {"distance", 16}});
  const Value flow = step("optical_flow", {small, {"points", corners}}, {{"size", 15}, {"levels", 4}});
  return step("skerry:camera_motion", {flow, {"measured", small}, {"frame", frame}});
}

std::optional<Value> lower_track(const Operation& operation, std::span<const Value> inputs) {
  const std::optional<std::size_t> camera = operation.find("camera");
  const bool measures = camera && inputs[*camera].type().kind() == Kind::image && !inputs[*camera].type().is_list();
  const double lead = operation.params.has("lead") ? operation.params.number("lead") : 0;
  if (!measures && lead == 0) return lower_to_regions(operation, inputs);

  std::vector<Argument> arguments;
  arguments.reserve(inputs.size());
  for (std::size_t index = 0; index < inputs.size(); ++index)
    arguments.emplace_back(operation.ports[index],
                           measures && index == camera ? measure_camera(inputs[index]) : inputs[index]);
  Params params = operation.params;
  params.set("lead", 0.0);
  Value tracks = step("track", std::move(arguments), params);
  if (lead == 0) return tracks;
  const double slack = params.has("confirm") && params.flag("confirm") ? slack_for_confirmation : slack_for_speed;
  return step("skerry:lead_tracks", {tracks}, {{"lead", lead}, {"reach", lead + slack}});
}

const TrackOptions defaults;

/// Keys that are newer than the op stay out of a step unless they are set, so that its stored form stays what it was.
template <class T>
ParamValue unless_default(T value, T usual) {
  return value == usual ? ParamValue() : ParamValue(value);
}

const Op& track_op = define_op({
    .name = "track",
    .doc =
        "Multi-object tracker. Gives each region an `id` that stays with the same thing from frame to frame, and its "
        "`age` in seconds. On frames where its input is skipped, it gives the boxes that it predicts, but it is "
        "skipped until it has had any input.",
    .ports = {{.doc = "Regions, such as a detector's.", .whole = true},
              {.name = "appearance",
               .doc = "A vector for each region, as from a re-identification model, to match by.",
               .min = 0,
               .whole = true},
              {.name = "camera",
               .doc = "For a camera that moves: the frame, in which its motion is then measured, or a 2x3 or 3x3 "
                      "matrix from the last frame's pixels to this one's.",
               .min = 0,
               .whole = true}},
    .params = {{.name = "lifetime",
                .doc = "For how many seconds a lost track keeps its id.",
                .fallback = defaults.lifetime,
                .min = 0,
                .max = day},
               {.name = "hold",
                .doc = "For how many seconds a lost track is still given, at its predicted place.",
                .fallback = defaults.hold,
                .min = 0,
                .max = day},
               {.name = "confirm",
                .kind = ParamKind::flag,
                .doc = "Gives only the tracks that it believes in, each with the class that it has had most. Without "
                       "it, every region comes at once, with an id and its own class.",
                .optional = true},
               {.name = "score",
                .doc = "Regions that score less keep tracks alive, and start none that is believed. One without a "
                       "score counts as strong. The default is 0.5.",
                .optional = true,
                .min = 0,
                .max = 1},
               {.name = "lead",
                .doc = "On a file, also gives a track for this many seconds before it is seen, at first or again.",
                .optional = true,
                .min = 0,
                .max = longest_lead},
               {.name = "similarity",
                .doc = "With `appearance`: vectors whose cosine similarity is above this are taken for one thing. The "
                       "default is 0.65.",
                .optional = true,
                .min = 0,
                .max = 0.99}},
    .infer = infer_track,
    .lower = lower_track,
    .stateful = true,
});

[[maybe_unused]] const bool track_lasts = add_lasting_state(track_op);

const Op& lead_tracks_op = define_shadowable_op({
    .name = "lead_tracks",
    .doc = "Adds the tracks that are about to be seen.",
    .ports = {{.doc = "Regions from track.", .whole = true}},
    .params = {{.name = "lead", .doc = "In seconds.", .min = 0, .max = longest_lead},
               {.name = "reach", .doc = "How many seconds it looks ahead.", .min = slack_for_speed}},
    .infer = [](const Operation&) { return Type::list(Type::region()); },
    .stateful = true,
    .internal = true,
    .timing =
        [](const Params& params) {
          return Timing{.lookahead = max_lookahead, .lookahead_seconds = params.number("reach")};
        },
});

const Op& camera_motion_op = define_shadowable_op({
    .name = "camera_motion",
    .doc = "The shift, turn and zoom that most of the flow agrees on, in the frame's pixels. Skipped if there is none.",
    .ports = {{.doc = "Rows from optical_flow."},
              {.name = "measured", .doc = "The picture that the flow is from."},
              {.name = "frame", .doc = "The same at its own size."}},
    .infer = [](const Operation&) { return Type::tensor(DType::f64, {2, 3}); },
    .internal = true,
    .may_skip = true,
});

}

Value track(Value regions, const TrackOptions& options) {
  std::vector<Argument> arguments{std::move(regions)};
  if (options.appearance) arguments.emplace_back("appearance", *options.appearance);
  if (options.camera) arguments.emplace_back("camera", *options.camera);
  return step("track", std::move(arguments),
              {{"lifetime", options.lifetime},
               {"hold", options.hold},
               {"confirm", unless_default(options.confirm, defaults.confirm)},
               {"score", unless_default(options.score, defaults.score)},
               {"lead", unless_default(options.lead, defaults.lead)},
               {"similarity", unless_default(options.similarity, defaults.similarity)}});
}

}
