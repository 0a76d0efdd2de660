// Runs a chain as a careful user of OpenCV would: a crop is a view, calls work in place where that is free, and
// buffers are used again, so that fewer of them compete for the cache.

#include "interpreter.hpp"

#include <algorithm>
#include <set>

namespace bench {
namespace {

/// `abs` and then a cast to u8 are one call, convertScaleAbs.
void join_abs_and_cast(std::vector<Step>& steps) {
  for (std::size_t i = 0; i + 1 < steps.size(); ++i) {
    Step& next = steps[i + 1];
    const auto reads = [&](const Step& step) { return std::ranges::count(step.in, Json(steps[i].name)) > 0; };
    const bool to_u8 = next.op == "cast" && next.params.at("dtype") == "u8" && !next.params.contains("offset");
    if (steps[i].op != "abs" || !to_u8 || !reads(next) || std::ranges::count_if(steps, reads) > 1) continue;
    next.op = "convert_scale_abs";
    next.in = steps[i].in;
    steps.erase(steps.begin() + static_cast<std::ptrdiff_t>(i));
  }
}

std::string color_after(const Instruction& done) {
  if (done.step.op == "convert_color") return done.step.params.at("to");
  if (done.out[0].channels() == 1) return "gray";
  if (done.step.op == "merge") return done.step.params.value("color", done.out[0].channels() == 4 ? "bgra" : "bgr");
  return done.color;
}

/// Whether the result may take the place of that operand without a copy inside OpenCV.
bool may_overwrite(const Step& step, std::size_t operand) {
  static const std::set<std::string> pointwise{
      "add",         "subtract",    "abs_diff", "min",       "max", "multiply",  "divide",       "add_weighted",
      "abs",         "cast",        "sqrt",     "exp",       "log", "magnitude", "bitwise_and",  "bitwise_or",
      "bitwise_xor", "bitwise_not", "compare",  "threshold", "lut", "normalize", "equalize_hist"};
  return step.op == "select" ? operand == 2 : pointwise.contains(step.op);
}

/// It does not know its parent, or filters would read past its edges.
cv::Mat isolated(const cv::Mat& view) { return {view.size(), view.type(), view.data, view.step}; }

/// Whether the first of these instructions may write to the buffer: none of them needs what it holds.
bool is_free(const cv::Mat& buffer, const std::map<std::string, cv::Mat>& values, std::span<const Instruction> rest) {
  for (const Instruction& reader : rest)
    for (std::size_t i = 0; i < reader.reads.size(); ++i) {
      const auto value = values.find(reader.reads[i]);
      if (value == values.end() || value->second.data < buffer.datastart || value->second.data >= buffer.dataend)
        continue;
      if (&reader != rest.data() || !may_overwrite(reader.step, i)) return false;
    }
  return true;
}

/// Gives each result the most recently written buffer of its shape that is free, and turns crops into views.
void share_buffers(std::vector<Instruction>& program) {
  std::map<std::string, cv::Mat> values;
  Mats buffers;
  for (auto now = program.begin(); now != program.end(); ++now) {
    for (std::size_t i = 0; i < now->in.size(); ++i)
      if (values.contains(now->reads[i])) now->in[i] = values.at(now->reads[i]);
    if (now->step.op == "crop" && now + 1 != program.end()) {
      values[now->step.name] = isolated(now->in[0](now->settings().cropped()));
      now->call = [](const Mats& /*in*/, Mats& /*out*/) {};
      continue;
    }
    // A tensor keeps its own buffer, which has the bars of its letterbox.
    if (now->out.size() == 1 && now->step.op != "to_tensor") {
      const auto found = std::ranges::find_if(buffers, [&](const cv::Mat& buffer) {
        return buffer.size() == now->out[0].size() && buffer.type() == now->out[0].type() &&
               is_free(buffer, values, {now, program.end()});
      });
      if (found != buffers.end()) now->out[0] = *found;
    }
    for (std::size_t i = 0; i < now->out.size(); ++i) {
      buffers.insert(buffers.begin(), now->out[i]);
      values[now->writes[i]] = now->out[i];
    }
  }
}

}  // namespace

std::vector<Instruction> trace(const Job& job) {
  Chain chain(job.chain);
  join_abs_and_cast(chain.steps);
  std::map<std::string, std::pair<cv::Mat, std::string>> values;
  for (std::size_t i = 0; i < job.inputs.size(); ++i)
    values[chain.inputs.at(i)] = {as_mat(job.inputs[i]), job.inputs[i].color};

  std::vector<Instruction> program;
  for (const Step& step : chain.steps) {
    Instruction& now = program.emplace_back(Instruction{.step = step, .out = Mats(1)});
    std::vector<Json> operands = step.in;
    operands.insert(operands.end(), step.ports.begin(), step.ports.end());
    for (const Json& operand : operands) {
      if (!operand.is_string()) continue;
      const auto& [picture, color] = values.at(now.reads.emplace_back(operand));
      now.in.push_back(picture);
      if (now.color.empty() || now.color == "gray") now.color = color;
    }
    now.call = call_for(now.settings());
    now.call(now.in, now.out);
    for (std::size_t i = 0; i < now.out.size(); ++i) {
      now.writes.push_back(step.op == "split" ? step.name + "." + std::to_string(i) : step.name);
      values[now.writes.back()] = {now.out[i], color_after(now)};
    }
  }
  return program;
}

Contestant interpreted_calls(const Job& job) {
  const auto program = std::make_shared<std::vector<Instruction>>(trace(job));
  share_buffers(*program);
  const auto run = [program] {
    for (Instruction& one : *program) one.call(one.in, one.out);
  };
  return {.name = job.name, .call = run, .outputs = [program] { return elements_of(program->back().out[0]); }};
}

}  // namespace bench
