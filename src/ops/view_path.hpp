// What model_view.cpp and crop_view.cpp share: finding the ops between a value and where its view starts, and carrying
// the view through them.
#pragma once

#include <functional>
#include <unordered_map>
#include <vector>

#include "ops/model_view.hpp"

namespace skerry {

struct PathRules {
  /// The types of the values on the path.
  std::function<bool(const Type&)> follows;
  std::function<bool(const Node&)> starts_at;
  /// Whether the path may enter an op at this input. It always enters at forwarded ports, and then at no others.
  std::function<bool(const Node&, std::size_t input)> passes;
};

struct PathLink {
  enum class Role : std::uint8_t { start, forwarding, ordinary };

  Value value;
  Role role = Role::start;
  /// For an ordinary link: the input at which the path enters.
  std::size_t input = 0;
};

/// The shortest path from a start to `end`, which is lowered, or nothing if there is none. It forks at an op with
/// several forwarded values. Each link comes after those that it reads.
std::vector<PathLink> find_path(const Value& end, const PathRules& rules);

using Views = std::unordered_map<const Node*, ModelView>;

/// Applies a forwarding op to its values together with their views.
ModelView forward_view(const Node& node, const Views& views);

/// An ordinary link's op again, on the value that its view has carried.
Value on_carried_value(const PathLink& link, const Value& carried);

/// Ahead of a model, a view goes back to the user's own value, or else the model would run a second time on the copy.
/// The copy is the same, except that two asynchronous steps may give values from different frames.
void prefer_original(ModelView& view, const Value& original);

/// Calls `visit(name, value)` for each part of a view that changes from frame to frame.
template <class View, class Visit>
void for_each_part(View& view, const Visit& visit) {
  visit("frame", view.frame);
  visit("place", view.place);
  if (view.region) visit("region", *view.region);
  if (view.picture) visit("picture", *view.picture);
}

/// For messages, as in "step 'first' (pick)".
std::string title_of(const Node& node);

}
