// Walks back from an output, through the steps that give one entry for each of an input's, to an output of regions:
//
//   colours <- classify <- crop_each <-regions- align <- tracks
//   km_h    <- multiply <- field <- moving
//
// The steps may have no types, since those come with the frames, so it goes by the ops' ports and traits. A step that
// runs on each entry keeps the entries unless it finds regions in them, as `detect` does, whose lists are joined.
#include "io/sinks/entry_regions.hpp"

#include <algorithm>
#include <set>

#include "core/fail.hpp"
#include "core/node.hpp"

namespace skerry::io {
namespace {

bool forwards(const Node& step) {
  return !step.inputs.empty() && port_of(step.operation, 0).entries == Entries::forwarded;
}

/// Whether the step's entries come from this input's, one by one.
bool goes_by_entry(const Node& step, std::size_t input) {
  const Port& port = port_of(step.operation, input);
  return !port.whole || port.entries == Entries::kept;
}

bool gives_other_frames(const Node& step) {
  return step.operation.op->stateful || timing_of(step.operation).lookahead > 0;
}

/// Of a step that forwards: whether it gives one entry of a list, as `pick` does.
bool picks(const Node& step) {
  if (step.inputs.size() > 1 || !step.operation.op->infer) return false;
  Operation trial = step.operation;
  trial.inputs = {Type::list(Type::region())};
  return !trial.op->infer(trial).is_list();
}

/// Whether it gives its first input as it is on this frame, or nothing.
bool passes_on(const Node& step) {
  return forwards(step) && !gives_other_frames(step) && !step.operation.op->sized_by_data && !picks(step);
}

/// An output may be just another name for a step, as all of Python's named ones are.
const Node& step_of(const Value& value) {
  const Node* step = &value.node();
  while (passes_on(*step) && !step->operation.op->may_skip) step = &step->inputs[0].node();
  return *step;
}

/// The input for each of whose regions the step says that it gives an entry. One that forwards does so for `tracks`.
std::optional<std::size_t> stated_regions(const Node& step) {
  for (const char* name : {"regions", "tracks"})
    if (const auto input = step.operation.find(name); input && port_of(step.operation, *input).entries == Entries::kept)
      return input;
  return forwards(step) ? step.operation.find("tracks") : std::nullopt;
}

/// The search for the regions behind one output.
class Search {
 public:
  Search(const Result& result, std::size_t output) : result_(result), output_(output) {
    for (std::size_t place = 0; place < result.values().size(); ++place)
      places_.emplace(&step_of(result.values()[place]), place);
    if (output >= result.values().size()) return;
    const Trust trust = has_regions(result.type(output)) ? Trust::may_find_regions : Trust::sure;
    go_behind(step_of(result.values()[output]), trust);
    while (!sure && !pending_.empty()) {
      const auto [step, own_trust] = pending_.back();
      pending_.pop_back();
      visit(*step, own_trust);
    }
  }

  /// The place of the output that has the regions.
  std::optional<std::size_t> found;
  /// If not, a step on the way does not say whether it keeps its entries in place.
  bool sure = false;
  /// Why `{id}` cannot be used, if nothing is found.
  std::string obstacle;

 private:
  /// In the way from a step to the output. It `may_find_regions` if the way is sure, but the step might give regions.
  enum class Trust : std::uint8_t { sure, may_find_regions, guessed };

  void visit(const Node& step, Trust trust) {
    if (const auto place = places_.find(&step); place != places_.end()) {
      if (has_regions(result_.type(place->second))) {
        if (trust != Trust::guessed) accept(place->second, trust);
        return;
      }
      if (trust == Trust::may_find_regions) trust = Trust::sure;
    }
    go_behind(step, trust);
  }

  void go_behind(const Node& step, Trust trust) {
    if (step.inputs.empty()) return;
    if (const std::optional<std::size_t> regions = stated_regions(step)) return reach(step.inputs[*regions], trust);
    if (passes_on(step)) return follow(step.inputs[0], trust);
    if (forwards(step)) return stop_or_guess(step);
    if (step.is(Form::field) && trust != Trust::guessed) {
      if (const std::optional<std::size_t> place = output_behind(step.inputs[0])) accept(*place, trust);
      return follow(step.inputs[0], Trust::may_find_regions);
    }
    if (trust != Trust::sure || !goes_by_entry(step, 0)) follow(step.inputs[0], Trust::guessed);
    if (trust != Trust::sure) return;
    const std::optional<std::size_t> regions = step.operation.find("regions");
    if (regions && goes_by_entry(step, *regions)) return reach(step.inputs[*regions], trust);
    // Backwards, so that the first input is visited first.
    for (std::size_t input = step.inputs.size(); input-- > 0;)
      if (goes_by_entry(step, input)) follow(step.inputs[input], trust);
  }

  void stop_or_guess(const Node& step) {
    const std::string& op = step.operation.op->name;
    if (gives_other_frames(step)) {
      blame(fmt::format("is not known for entries from another frame, as {} gives; use {{index}}", op));
    } else if (step.operation.op->sized_by_data) {
      blame(fmt::format("is not known for entries that {} has chosen; choose among the regions first, or use {{index}}",
                        op));
    } else {
      follow(step.inputs[0], Trust::guessed);
    }
  }

  void reach(const Value& regions, Trust trust) {
    if (const std::optional<std::size_t> place = output_behind(regions)) return accept(*place, trust);
    const std::string name = regions.name().empty() ? "them" : fmt::format("'{}'", regions.name());
    blame(fmt::format("comes from its regions; add {} to the outputs", name));
  }

  /// The output that has these regions, or those that were changed into them one by one, as by `align`.
  std::optional<std::size_t> output_behind(const Value& regions) const {
    for (const Node* step = &step_of(regions);; step = &step_of(step->inputs[0])) {
      const auto place = places_.find(step);
      if (place != places_.end() && has_regions(result_.type(place->second))) return place->second;
      if (step->inputs.empty() || !(goes_by_entry(*step, 0) || passes_on(*step))) return std::nullopt;
    }
  }

  void accept(std::size_t place, Trust trust) {
    sure = trust != Trust::guessed && result_.type(place).is_list() == result_.type(output_).is_list();
    if (sure || !found) found = place;
  }

  void follow(const Value& input, Trust trust) {
    if (visited_.emplace(&step_of(input), trust).second) pending_.emplace_back(&step_of(input), trust);
  }

  void blame(std::string reason) {
    if (obstacle.empty()) obstacle = std::move(reason);
  }

  const Result& result_;
  std::size_t output_;
  std::map<const Node*, std::size_t> places_;
  std::vector<std::pair<const Node*, Trust>> pending_;
  std::set<std::pair<const Node*, Trust>> visited_;
};

/// The region at this entry's place in another output, unless their lengths differ.
const Region* region_beside(const Result& result, std::size_t output, std::size_t entry, std::size_t regions_output) {
  const std::span<const Data> regions = entries_of(result.outputs()[regions_output]);
  return regions.size() == entries_of(result.outputs()[output]).size() ? region_of(regions[entry]) : nullptr;
}

}

EntryRegions::EntryRegions(const Result& result) {
  for (const std::size_t place : shown_outputs(result))
    if (const Search search(result, place); search.found && search.sure)
      regions_[result.names()[place]] = result.names()[*search.found];
}

bool EntryRegions::follow(const Result& result) {
  const auto node_of = [](const Value& value) { return &value.node(); };
  if (std::ranges::equal(outputs_, result.values(), {}, node_of, node_of)) return false;
  *this = EntryRegions(result);
  outputs_ = result.values();
  return true;
}

const Region* EntryRegions::find(const Result& result, std::size_t output, std::size_t entry) const {
  const auto found = regions_.find(result.names()[output]);
  if (found == regions_.end()) return nullptr;
  const std::size_t place = place_of(result, found->second);
  return place < result.outputs().size() ? region_beside(result, output, entry, place) : nullptr;
}

std::vector<std::optional<std::int64_t>> entry_ids(const Result& result, std::size_t output) {
  std::size_t regions = output;
  if (!has_regions(result.type(output))) {
    // A guess will do, as through a Python function on the crops, since the user has asked for their ids.
    const Search search(result, output);
    if (!search.found && !search.obstacle.empty()) refuse("{{id}} {}", search.obstacle);
    if (!search.found) refuse("{{id}} is for the entries of crop_each, infer_each or events; use {{index}}");
    regions = *search.found;
  }
  std::vector<std::optional<std::int64_t>> ids(entries_of(result.outputs()[output]).size());
  for (std::size_t entry = 0; entry < ids.size(); ++entry)
    if (const Region* region = region_beside(result, output, entry, regions)) ids[entry] = region->id;
  return ids;
}

}
