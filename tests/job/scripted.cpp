#include "scripted.hpp"

#include <deque>
#include <sstream>

#include "skerry/backend.hpp"

namespace skerry::test {
namespace {

/// A step's parameter is its place here.
std::deque<Script> scripts;

const Script& script_of(const Operation& operation) { return scripts.at(operation.params.integer("script")); }

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

}

Script script(std::string name, Type type, std::vector<Data> values) {
  return {std::move(name), std::move(type), [values = std::move(values)](std::int64_t frame) {
            return frame < std::ssize(values) ? values[frame] : Data();
          }};
}

Value scripted(const Value& frame, Script script) {
  if (scripts.empty()) {
    define_op({.name = "scripted",
               .params = {{.name = "script", .kind = ParamKind::integer}},
               .infer = [](const Operation& operation) { return script_of(operation).type; },
               .may_skip = true});
    define_kernel({.op = "scripted", .run = [](const Operation& operation, Call& call) {
                     call.outputs[0] = script_of(operation).value(call.frame);
                   }});
  }
  scripts.push_back(std::move(script));
  return step("scripted", {frame}, {{"script", scripts.size() - 1}}).named(scripts.back().name);
}

void ScriptedJob::give(const std::vector<Script>& scripts) {
  const Value frame = input("frame");
  Graph graph{{frame}};
  for (const Script& each : scripts) graph.outputs.push_back(scripted(frame, each));
  graph.outputs.push_back(frame);
  pipeline = compile(graph, {.threads = 2});
}

FeedSpec ScriptedJob::clip(int frames, const std::string& name) {
  FeedSpec feed(source_of(std::vector<Data>(frames, picture(16))));
  feed.name = name;
  return feed;
}

std::vector<ScriptedJob::Cells> ScriptedJob::rows(const std::string& name) const {
  const std::vector<std::string> text = split(contents(name), '\n');
  const std::vector<std::string> header = split(text.at(0), ',');
  std::vector<Cells> all;
  for (const std::string& line : std::span(text).subspan(1)) {
    const std::vector<std::string> cells = split(line, ',');
    Cells& row = all.emplace_back();
    for (std::size_t i = 0; i < cells.size(); ++i)
      if (!cells[i].empty()) row[header.at(i)] = cells[i];
  }
  return all;
}

std::vector<std::string> ScriptedJob::column(const std::string& name, const std::string& column) const {
  std::vector<std::string> cells;
  for (Cells& row : rows(name)) cells.push_back(row[column]);
  return cells;
}

Tensor number(double value, DType dtype) { return Tensor::of(dtype, {}, {value}); }

Object word(std::string text) {
  return Object::of<std::string>("word", std::move(text), [](const std::string& held) { return Json(held).dump(); });
}

Region thing(int class_id, std::string label, std::optional<std::int64_t> id) {
  return {.map = Transform::onto({10, 20, 40, 60}),
          .score = 0.5F,
          .class_id = class_id,
          .label = std::move(label),
          .id = id};
}

Record crossing(const Region& region, int line, int direction, int count) {
  return {{"region", region},
          {"line", number(line, DType::i64)},
          {"direction", number(direction, DType::i64)},
          {"count", number(count, DType::i64)}};
}

Record began(const Region& region, double start) {
  return {{"event", word("new")}, {"region", region}, {"start", number(start)}, {"end", {}},
          {"score", {}},          {"zones", {}},      {"picture", {}}};
}

Record ended(const Region& region, double start, double end, double at_door) {
  return {{"event", word("end")},   {"region", region},
          {"start", number(start)}, {"end", number(end)},
          {"score", number(0.75)},  {"zones", Record{{"door", number(at_door)}, {"till", number(0)}}},
          {"picture", picture(8)}};
}

}
