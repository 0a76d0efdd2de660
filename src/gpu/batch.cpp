#include "gpu/batch.hpp"

#include <algorithm>

#include "core/fail.hpp"

namespace skerry::gpu {
namespace {

/// Takes the text before `mark`, and the mark, off the front.
std::string_view take_until(std::string_view& text, std::string_view mark) {
  const std::size_t at = text.find(mark);
  if (at == std::string_view::npos) fail("a kernel for the device lacks '{}'; build the bundle again", mark);
  const std::string_view taken = text.substr(0, at);
  text.remove_prefix(at + mark.size());
  return taken;
}

bool has(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

std::size_t row_length(std::string_view parameters) { return batch_header + std::ranges::count(parameters, ',') + 1; }

/// `ld.param.u32 %r1, [NAME_param_3];` becomes a load from the row.
std::string loading_from_row(std::string_view body, std::string_view name) {
  const std::string parameter = fmt::format("[{}_param_", name);
  std::string text;
  while (has(body, parameter)) {
    text += take_until(body, parameter);
    text.replace(text.rfind("ld.param"), std::string_view("ld.param").size(), "ld.global.nc");
    const std::size_t number = std::stoul(std::string(take_until(body, "]")));
    text += fmt::format("[%row+{}]", sizeof(std::uint64_t) * (batch_header + number));
  }
  return text += body;
}

constexpr std::string_view ptx_prologue = R"(.visible .entry {}(.param .u64 table)
{{
  .reg .b64 %row;
  .reg .b32 %block, %blocks;
  .reg .pred %beyond;
  ld.param.u64 %row, [table];
  cvta.to.global.u64 %row, %row;
  mov.u32 %block, %ctaid.z;
  mad.wide.u32 %row, %block, {}, %row;
  mov.u32 %block, %ctaid.x;
  ld.global.nc.u32 %blocks, [%row];
  setp.ge.u32 %beyond, %block, %blocks;
  mov.u32 %block, %ctaid.y;
  ld.global.nc.u32 %blocks, [%row+8];
  setp.ge.or.u32 %beyond, %block, %blocks, %beyond;
  @%beyond ret;
)";

constexpr std::string_view opencl_kernel = R"(
__kernel void {0}({1} __global const ulong* table, __local int16* shared) {{
  __global const ulong* row = table + get_group_id(2) * {2};
  if (get_group_id(0) < row[0] && get_group_id(1) < row[1]) {0}_run({3} shared);
}}
)";

/// The last of the parameters is the block's memory.
std::string kernel_around(std::string_view name, std::string_view parameters) {
  std::string buffers;
  std::string arguments;
  std::size_t place = batch_header;
  for (; has(parameters, ","); ++place) {
    const std::string_view parameter = take_until(parameters, ",");
    const std::size_t space = parameter.rfind(' ');
    if (has(parameter, "*")) {
      buffers += fmt::format("{},", parameter);
      arguments += fmt::format("{0} + row[{1}] / sizeof(*{0}),", parameter.substr(space), place);
    } else {
      arguments += fmt::format("*(__global {}*)(row + {}),", parameter.substr(0, space), place);
    }
  }
  return fmt::format(opencl_kernel, name, buffers, place, arguments);
}

}  // namespace

Batch::Batch(std::span<const Launch* const> runs) : blocks{0, 0, static_cast<unsigned>(runs.size())} {
  for (const Launch* run : runs) {
    for (std::size_t axis = 0; axis < batch_header; ++axis) {
      blocks[axis] = std::max(blocks[axis], run->blocks[axis]);
      table.push_back(run->blocks[axis]);
    }
    for (const Argument& argument : run->arguments) table.push_back(argument.bits);
  }
}

std::string batched_ptx(std::string_view code) {
  constexpr std::string_view entry = ".visible .entry ";
  std::string text;
  while (has(code, entry)) {
    text += take_until(code, entry);
    const std::string_view name = take_until(code, "(");
    const std::string_view parameters = take_until(code, "{");
    text += fmt::format(ptx_prologue, name, sizeof(std::uint64_t) * row_length(parameters));
    const std::string_view body = code.substr(0, code.find(entry));
    text += loading_from_row(body, name);
    code.remove_prefix(body.size());
  }
  return text += code;
}

std::string batched_opencl(std::string_view code) {
  constexpr std::string_view entry = "__kernel void ";
  std::string text;
  while (has(code, entry)) {
    text += take_until(code, entry);
    const std::string_view name = take_until(code, "(");
    const std::string_view parameters = take_until(code, ")");
    // Halide adds one that does nothing, for drivers that refuse a program without any.
    if (name == "_at_least_one_kernel") {
      text += fmt::format("{}{}({})", entry, name, parameters);
      continue;
    }
    const std::string_view body = take_until(code, fmt::format("// kernel {}", name));
    text += fmt::format("void {}_run({}){}", name, parameters, body) + kernel_around(name, parameters);
  }
  return text += code;
}

}  // namespace skerry::gpu
