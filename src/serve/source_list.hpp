// The server's sources by name, and how a list of them changes. Nothing here touches the job.
#pragma once

#include <string>
#include <vector>

#include "skerry/job.hpp"

namespace skerry::serve {

struct NamedSource {
  std::string name;
  FeedSpec spec;
  /// What it was added with over HTTP, to be read again for another pipeline. Empty for any other source.
  std::string json;
  /// Its number in the job, or -1 while it has none.
  int feed = -1;
};

using SourceList = std::vector<NamedSource>;

/// Names each feed as its results do, with a number after a name that is taken.
SourceList named(std::vector<FeedSpec> feeds);
/// A source that is added over HTTP.
NamedSource read_source(const std::string& name, const std::string& json, const Graph& graph, OpenOptions options);
/// Null if there is none.
const NamedSource* find_source(const SourceList& sources, const std::string& name);
/// Whether a running feed of the one can go on as the other: they differ at most in their constants, and in the
/// places of their sources among those. The first source leads the others, so their order must stay.
bool reads_the_same(const FeedSpec& a, const FeedSpec& b);
/// Less any secret.
std::string url_of(const FeedSpec& feed);

}
