#include "compiler/tags.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <queue>

#include "core/fail.hpp"
#include "core/kernel_table.hpp"

namespace skerry {
namespace {

/// A tag may exceed its backend's limit by this factor, since the user asked for it.
constexpr int tag_allowance = 4;

bool bound_by_tag(const Instruction& instruction) { return instruction.role != Role::helper; }

bool waits_apart(const Instruction& instruction) {
  return instruction.timing.asynchronous || instruction.timing.lookahead > 0 || instruction.is(Form::state_read) ||
         instruction.is(Form::state_write);
}

[[noreturn]] void refuse_pair(const FlatGraph& flat, const Instruction& a, const Instruction& b, std::string_view why) {
  const std::string& tag = flat.marks(a).tag;
  if (a.runner() != b.runner())
    refuse_step(flat.marks(b).name, flat.title(b),
                "the island '{}' would span two backends: {} runs on {} here, and {} of {} on {}; pin its steps to one "
                "backend, or give them different tags",
                tag, flat.op_name(b), b.runner(), flat.op_name(a), flat.title(a), a.runner());
  refuse_step(flat.marks(b).name, flat.title(b),
              "it cannot share the island '{}' with {}, because {}; give them different tags", tag, flat.title(a), why);
}

/// Points each member of a tag at one of them, and returns that one.
int join_tag(const FlatGraph& flat, const std::vector<int>& members, std::vector<int>& leader) {
  const auto bound = std::ranges::find_if(members, [&](int number) { return bound_by_tag(flat.code[number]); });
  const int first = bound == members.end() ? members[0] : *bound;
  const Instruction& head = flat.code[first];
  int size = 0;
  for (const int number : members) {
    const Instruction& member = flat.code[number];
    const std::string_view why = number == first ? "" : incompatibility(head, member);
    if (!why.empty() && bound_by_tag(member)) refuse_pair(flat, head, member, why);
    if (!why.empty() || (!bound_by_tag(member) && member.rate.gate != head.rate.gate)) continue;
    leader[number] = first;
    ++size;
    for (std::size_t index = 0; index < member.arguments.size(); ++index)
      if (const int argument = member.arguments[index]; leader[argument] == first)
        if (const std::string_view cut = barrier(flat, member, index); !cut.empty())
          refuse_pair(flat, flat.code[argument], member, cut);
  }
  if (head.backend != nullptr && !runs_op_by_op(*head.backend) && size / tag_allowance > head.backend->island_limit())
    refuse_step(flat.marks(head).name, flat.title(head),
                "the island '{}' has {} ops, too many for {} to compile at once; split it into tags of about {}",
                flat.marks(head).tag, size, head.runner(), head.backend->island_limit());
  return first;
}

/// Each group that has no number waits for another such group, so following them back must come round.
[[noreturn]] void refuse_cycle(const FlatGraph& flat, const std::vector<int>& leader,
                               const std::vector<int>& number_of) {
  std::map<int, std::pair<int, int>> waits_for;  // A group's leader, one of its ops, and the op that this reads.
  for (int reader = 0; reader < flat.size(); ++reader)
    for (const int read : flat.code[reader].arguments)
      if (leader[read] != leader[reader] && number_of[leader[read]] < 0 && !flat.code[read].leaf())
        waits_for[leader[reader]] = {reader, read};
  const auto before = [&](int group) { return leader[waits_for[group].second]; };
  int start = waits_for.begin()->first;
  for (std::size_t i = 0; i < waits_for.size(); ++i) start = before(start);
  // A cycle needs a group that is left at one op and entered at another.
  while (waits_for[start].second == waits_for[before(start)].first) start = before(start);
  start = before(start);

  std::vector<std::string> path;
  int group = start;
  do {
    for (const int number : {waits_for[group].first, waits_for[group].second})
      if (const std::string title = flat.title(flat.code[number]); path.empty() || path.back() != title)
        path.push_back(title);
    group = before(group);
  } while (group != start);
  std::string chain = path.back();
  for (auto title = path.rbegin() + 1; title != path.rend(); ++title) chain += " -> " + *title;
  refuse_step(
      flat.marks(flat.code[waits_for[start].first]).name, path.front(),
      "the island '{}' would make a cycle, since data leaves it and comes back: {}; give the steps between the same "
      "tag, or split the tag",
      flat.marks(flat.code[start]).tag, chain);
}

}

std::string_view incompatibility(const Instruction& a, const Instruction& b) {
  if (a.model() || b.model()) return "a model is an island of its own";
  if (a.backend != b.backend) return "they are on different backends";
  if (a.rate.domain != b.rate.domain) return "they do not run over the same list";
  if (waits_apart(a) || waits_apart(b)) return "one of them waits for other frames than its neighbours do";
  if (a.rate.period != b.rate.period || a.rate.branch != b.rate.branch) return "they run at different rates";
  return "";
}

std::string_view barrier(const FlatGraph& flat, const Instruction& reader, std::size_t index) {
  const Instruction& read = flat.code[reader.arguments[index]];
  if (read.operation.op->sized_by_data) return "the size of what passes between them is known only after the run";
  if (read.rate.domain >= 0 && !flat.by_entry(reader, index)) return "one needs the whole list that the other makes";
  return "";
}

Groups group_by_tags(const FlatGraph& flat) {
  std::map<std::string_view, std::vector<int>> tagged;
  for (int number = 0; number < flat.size(); ++number)
    if (const Instruction& instruction = flat.code[number]; !instruction.leaf())
      if (const std::string& tag = flat.marks(instruction).tag; !tag.empty()) tagged[tag].push_back(number);
  std::vector<int> leader(flat.code.size());
  std::iota(leader.begin(), leader.end(), 0);
  std::vector<std::string_view> tag_of(flat.code.size());
  for (const auto& [tag, members] : tagged) tag_of[join_tag(flat, members, leader)] = tag;

  std::vector<std::vector<int>> readers(flat.code.size());
  std::vector<int> waiting(flat.code.size());
  for (int number = 0; number < flat.size(); ++number)
    for (const int argument : flat.code[number].arguments)
      if (leader[argument] != leader[number] && !flat.code[argument].leaf()) {
        readers[leader[argument]].push_back(leader[number]);
        ++waiting[leader[number]];
      }
  std::priority_queue<int, std::vector<int>, std::greater<>> ready;
  for (int number = 0; number < flat.size(); ++number)
    if (leader[number] == number && waiting[number] == 0 && !flat.code[number].leaf()) ready.push(number);
  Groups groups;
  std::vector<int> number_of(flat.code.size(), -1);
  while (!ready.empty()) {
    const int next = ready.top();
    ready.pop();
    number_of[next] = static_cast<int>(groups.tags.size());
    groups.tags.emplace_back(tag_of[next]);
    for (const int reader : readers[next])
      if (--waiting[reader] == 0) ready.push(reader);
  }
  if (std::ranges::any_of(waiting, std::identity())) refuse_cycle(flat, leader, number_of);
  for (const int first : leader) groups.group_of.push_back(number_of[first]);
  return groups;
}

}
