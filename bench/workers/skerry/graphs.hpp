#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "skerry/graph.hpp"

namespace bench {

/// A graph's inputs. Those past the job's own are not used.
struct In {
  skerry::Value a, b, c;
};

/// Several outputs are the fields of one record.
using Graphs = std::map<std::string, std::function<skerry::Value(const In&)>>;

const Graphs& chains();
const Graphs& lone_ops();

/// `length` ops on a gray picture, of which one in `period` is a stencil.
skerry::Value long_chain(const skerry::Value& picture, int length, int period);

/// The last step of a chain that is given as JSON.
skerry::Value interpret(const std::string& json, const std::vector<skerry::Value>& inputs);

}
