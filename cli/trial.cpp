#include "trial.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>

#include "platform/memory_file.hpp"
#include "skerry/files.hpp"
#include "skerry/notes.hpp"
#include "skerry/pipeline.hpp"
#include "skerry/pipeline_file.hpp"

namespace skerry::cli {
namespace {

/// Nothing is compiled to machine code for one run.
Pipeline compile_quickly(Graph graph) { return compile(std::move(graph), {.backends = {"opencv"}}); }

/// A figure before a sky, so that a network has edges and colours to respond to.
Image drawing() {
  Image picture({}, {640, 480});
  for (int y = 0; y < picture.height(); ++y) {
    for (int x = 0; x < picture.width(); ++x) {
      const auto within = [&](int centre_x, int centre_y, double half_width, double half_height) {
        return std::hypot((x - centre_x) / half_width, (y - centre_y) / half_height) < 1;
      };
      std::array bgr{250 - (y / 6), 200 + (x / 16), 150 + (y / 8)};
      if (y > 360) bgr = {40, 110 + ((x / 20) % 2 * 30), 60};
      if (within(320, 400, 130, 180)) bgr = {40, 30, 150};
      if (within(320, 160, 60, 80)) bgr = {140, 170, 225};
      if (within(296, 145, 11, 6) || within(344, 145, 11, 6) || within(320, 200, 22, 6)) bgr = {30, 30, 50};
      std::ranges::copy(bgr, picture.row(y) + (3 * std::ptrdiff_t{x}));
    }
  }
  return picture;
}

}

Image trial_picture(const std::string& path) {
  if (path.empty()) return drawing();
  const std::optional<Frame> frame = open(path, {.frames = 1})->read();
  if (frame && frame->error) std::rethrow_exception(frame->error);
  if (!frame || frame->data.kind() != Kind::image)
    throw UsageError(fmt::format("'{}' holds no picture; give a picture or a video, or leave it out", path));
  const Value given = input("picture");
  const Value bgr = step("cast", {step("convert_color", {given}, {{"to", Color::bgr}})}, {{"dtype", DType::u8}});
  return compile_quickly({{given}, {bgr}})({frame->data}).outputs()[0].image();
}

std::string try_guess(const Guess& guess, const std::string& model_path, const Image& picture) {
  const std::string path =
      std::filesystem::exists(model_path) ? std::filesystem::absolute(model_path).string() : model_path;
  std::string note;
  const NoteHandler before = set_note_handler([&](const std::string& heard) { note = note.empty() ? heard : note; });
  const std::shared_ptr<void> restorer(nullptr, [&](void*) { set_note_handler(before); });
  const std::string text = pipeline_text(guess, path, true);
  const MemoryFile file("a guess", std::as_bytes(std::span(text)));
  try {
    const Result result = compile_quickly(load_pipeline_file(file.path()).graph)({picture});
    std::string objection = guess.objection ? guess.objection(result["raw"].tensor(), picture) : "";
    if (!objection.empty() || !guess.finds_boxes) return objection;
    // A note names its step, then the fault, and then the cure.
    if (!note.empty()) return note.substr(0, note.find(';')).substr(note.find(": ") + 2);
    return guess.doubtful && result["answer"].regions().empty() ? "it finds nothing, and the shapes are unusual" : "";
  } catch (const Error& error) {
    // Its place is in a file that the user never sees.
    const std::string message = error.what();
    return message.starts_with(file.path()) ? message.substr(message.find(": ") + 2) : message;
  }
}

}
