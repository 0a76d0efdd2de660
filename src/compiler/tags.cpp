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

[[noreturn]] void refuse_pair(const Program& program, const Instruction& a, const Instruction& b,
                              std::string_view why) {
  const std::string& tag = program.marks(a).tag;
  if (a.runner() != b.runner())
    refuse(
        "{}: the island '{}' would span two backends: {} runs on {} here, and {} of {} on {}; pin its steps to one "
        "backend, or give them different tags",
        program.title(b), tag, b.operation.op->name, b.runner(), a.operation.op->name, program.title(a), a.runner());
  refuse("{}: it cannot share the island '{}' with {}, because {}; give them different tags", program.title(b), tag,
         program.title(a), why);
}

/// Points each member of a tag at one of them, and returns that one.
int join_tag(const Program& program, const std::vector<int>& members, std::vector<int>& leader) {
  const auto bound = std::ranges::find_if(members, [&](int number) { return bound_by_tag(program.code[number]); });
  const int first = bound == members.end() ? members[0] : *bound;
  const Instruction& head = program.code[first];
  int size = 0;
  for (const int number : members) {
    const Instruction& member = program.code[number];
    const std::string_view why = number == first ? "" : incompatibility(head, member);
    if (!why.empty() && bound_by_tag(member)) refuse_pair(program, head, member, why);
    if (!why.empty()) continue;
    leader[number] = first;
    ++size;
    for (std::size_t index = 0; index < member.arguments.size(); ++index)
      if (const int argument = member.arguments[index]; leader[argument] == first)
        if (const std::string_view cut = barrier(program, member, index); !cut.empty())
          refuse_pair(program, program.code[argument], member, cut);
  }
  if (head.backend != nullptr && !runs_op_by_op(*head.backend) && size / tag_allowance > head.backend->island_limit())
    refuse("{}: the island '{}' has {} ops, too many for {} to compile at once; split it into tags of about {}",
           program.title(head), program.marks(head).tag, size, head.runner(), head.backend->island_limit());
  return first;
}

/// Each group that has no number waits for another such group, so following them back must come round.
[[noreturn]] void refuse_cycle(const Program& program, const std::vector<int>& leader,
                               const std::vector<int>& number_of) {
  std::map<int, std::pair<int, int>> waits_for;  // A group's leader, one of its ops, and the op that this reads.
  for (int reader = 0; reader < program.size(); ++reader)
    for (const int read : program.code[reader].arguments)
      if (leader[read] != leader[reader] && number_of[leader[read]] < 0 && !program.code[read].leaf())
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
      if (const std::string title = program.title(program.code[number]); path.empty() || path.back() != title)
        path.push_back(title);
    group = before(group);
  } while (group != start);
  std::string chain = path.back();
  for (auto title = path.rbegin() + 1; title != path.rend(); ++title) chain += " -> " + *title;
  refuse(
      "{}: the island '{}' would make a cycle, since data leaves it and comes back: {}; give the steps between the "
      "same "
      "tag, or split the tag",
      path.front(), program.marks(program.code[start]).tag, chain);
}

}

std::string_view incompatibility(const Instruction& a, const Instruction& b) {
  if (a.model() || b.model()) return "a model is an island of its own";
  if (a.backend != b.backend) return "they are on different backends";
  if (a.pace.domain != b.pace.domain) return "they do not run over the same list";
  if (a.is("latest") || b.is("latest")) return "`latest` is an island of its own";
  if (a.pace.period != b.pace.period || a.pace.branch != b.pace.branch) return "they run at different rates";
  if (a.pace.gate != b.pace.gate) return "one may be skipped while the other runs";
  return "";
}

std::string_view barrier(const Program& program, const Instruction& reader, std::size_t index) {
  const Instruction& read = program.code[reader.arguments[index]];
  if (read.operation.op->sized_by_data) return "the size of what passes between them is known only after the run";
  if (read.pace.domain >= 0 && !program.by_entry(reader, index)) return "one needs the whole list that the other makes";
  return "";
}

Groups group_by_tags(const Program& program) {
  std::map<std::string_view, std::vector<int>> tagged;
  for (int number = 0; number < program.size(); ++number)
    if (const Instruction& instruction = program.code[number]; !instruction.leaf())
      if (const std::string& tag = program.marks(instruction).tag; !tag.empty()) tagged[tag].push_back(number);
  std::vector<int> leader(program.code.size());
  std::iota(leader.begin(), leader.end(), 0);
  std::vector<std::string_view> tag_of(program.code.size());
  for (const auto& [tag, members] : tagged) tag_of[join_tag(program, members, leader)] = tag;

  std::vector<std::vector<int>> readers(program.code.size());
  std::vector<int> waiting(program.code.size());
  for (int number = 0; number < program.size(); ++number)
    for (const int argument : program.code[number].arguments)
      if (leader[argument] != leader[number] && !program.code[argument].leaf()) {
        readers[leader[argument]].push_back(leader[number]);
        ++waiting[leader[number]];
      }
  std::priority_queue<int, std::vector<int>, std::greater<>> ready;
  for (int number = 0; number < program.size(); ++number)
    if (leader[number] == number && waiting[number] == 0 && !program.code[number].leaf()) ready.push(number);
  Groups groups;
  std::vector<int> number_of(program.code.size(), -1);
  while (!ready.empty()) {
    const int next = ready.top();
    ready.pop();
    number_of[next] = static_cast<int>(groups.tags.size());
    groups.tags.emplace_back(tag_of[next]);
    for (const int reader : readers[next])
      if (--waiting[reader] == 0) ready.push(reader);
  }
  if (std::ranges::any_of(waiting, std::identity())) refuse_cycle(program, leader, number_of);
  for (const int first : leader) groups.group_of.push_back(number_of[first]);
  return groups;
}

}
