#include "ops/crop_view.hpp"

#include "core/fail.hpp"
#include "core/node.hpp"
#include "core/to_input.hpp"
#include "ops/geometry_probe.hpp"
#include "ops/view_path.hpp"

namespace skerry {
namespace {

/// Whether a picture's place in the frame may outlast this op. After the others, answers are in the op's own pixels.
bool may_keep_place(const Node& node, std::size_t index) {
  const Op& op = *node.operation.op;
  const Port& port = port_of(node.operation, index);
  if (first_picture(node.operation) != index || (op.geometry == Geometry::moved && !op.to_input)) return false;
  return port.whole ? port.entries == Entries::kept : !node.operation.output.is_list();
}

void expect_kept_geometry(const Node& node) {
  const ProbeResult probe = probe_geometry(node);
  if (probe.geometry == Geometry::kept) return;
  refuse(
      "{} stands between the crops and the model and {}, so the answers cannot be mapped back to the frame; set the "
      "op's `geometry` to `kept` if it leaves pixels in place, or else to `moved`, with a `to_input`",
      title_of(node), probe.geometry == Geometry::moved ? "moves pixels" : "may move pixels (" + probe.obstacle + ")");
}

}

std::optional<ModelView> trace_crops(const Value& picture) {
  const PathRules rules{
      .follows = [](const Type& type) { return type.kind() == Kind::image; },
      .starts_at = [](const Node& node) { return node.operation.op->geometry == Geometry::cropped; },
      .passes = may_keep_place,
  };
  Views views;
  for (const PathLink& link : find_path(picture, rules)) {
    const Node& node = link.value.node();
    if (link.role == PathLink::Role::start) {
      if (node.inputs.size() < 2 || node.inputs[1].type().kind() != Kind::region)
        refuse("{} has the geometry `cropped`, so its second input must be a region", title_of(node));
      views.emplace(&node, ModelView{link.value, node.inputs[0], node.inputs[1], node.inputs[1]});
    } else if (link.role == PathLink::Role::forwarding) {
      ModelView view = forward_view(node, views);
      prefer_original(view, link.value);
      views.emplace(&node, std::move(view));
    } else {
      const Geometry geometry = node.operation.op->geometry;
      if (geometry == Geometry::unstated) expect_kept_geometry(node);
      ModelView view = views.at(&node.inputs[link.input].node());
      view.value = on_carried_value(link, view.value);
      if (geometry == Geometry::moved) view.place = region_after_move(view.value, view.place);
      views.emplace(&node, std::move(view));
    }
  }
  return views.empty() ? std::nullopt : std::optional(views.at(&picture.node()));
}

}
