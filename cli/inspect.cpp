// Prints a pipeline file for a model, with all that is known of the model in its comments.
#include <fmt/core.h>

#include <algorithm>

#include "commands.hpp"
#include "console.hpp"
#include "guesses.hpp"
#include "skerry/model.hpp"
#include "trial.hpp"

namespace skerry::cli {
namespace {

/// Text from a model's file, cut short, and with nothing that would end a comment or drive a terminal.
std::string printable(const std::string& text, std::size_t longest = 100) {
  std::string shown = text.size() > longest ? text.substr(0, longest) + "..." : text;
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' '; }, ' ');
  std::ranges::replace_if(shown, [](unsigned char c) { return c > '~'; }, '?');
  return shown;
}

std::string ports_of(const char* title, const std::vector<ModelPort>& ports) {
  std::string text = fmt::format("# {}:{}\n", title, ports.empty() ? " none" : "");
  for (const ModelPort& port : ports) {
    text +=
        fmt::format("#   {}: {} {}", printable(port.name), to_string(port.type.dtype()), to_string(port.type.shape()));
    for (const std::string& alias : port.aliases) text += fmt::format(", also named {}", printable(alias));
    text += "\n";
  }
  return text;
}

/// The likeliest guess that gives possible values, with what became of each in the comments before it.
std::string pipeline_for(const Model& model, const std::string& picture_path) {
  Guesses guesses = guesses_for(model);
  const Image picture = trial_picture(picture_path);
  if (guesses.to_try.empty()) return pipeline_text(guesses.otherwise, model->path);
  std::ranges::stable_sort(guesses.to_try, {}, &Guess::doubtful);
  std::string text =
      fmt::format("# guesses, tried on {}:\n", picture_path.empty() ? "a drawing" : printable(picture_path));
  const Guess* chosen = nullptr;
  for (const Guess& guess : guesses.to_try) {
    if (chosen != nullptr && guess.doubtful && !chosen->doubtful) break;
    const std::string reason = try_guess(guess, model->path, picture);
    if (reason.empty())
      text += fmt::format("#   {}: fits{}\n", guess.name, chosen != nullptr ? " too" : "");
    else
      text += fmt::format("#   not {}: {}\n", guess.name, printable(reason, 200));
    if (reason.empty() && chosen == nullptr) chosen = &guess;
  }
  return text + pipeline_text(chosen != nullptr ? *chosen : guesses.otherwise, model->path);
}

}

int inspect(const std::string& path, const std::string& picture) {
  const Model model = load_model(path);
  std::string text = ports_of("inputs", model->info.inputs) + ports_of("outputs", model->info.outputs);
  text += model->info.metadata.empty() ? "# metadata: none\n" : "# metadata:\n";
  for (const auto& [key, value] : model->info.metadata)
    text += fmt::format("#   {}: {}\n", printable(key), printable(value));
  text += "# engines:\n";
  for (const std::string engine : {"openvino", "onnxruntime"}) {
    try {
      if (engine != model->engine) load_model(path, {.engine = engine});
      text += fmt::format("#   {}: accepts it\n", engine);
    } catch (const Error& error) {
      const std::string reason = error.what();
      const std::string start = fmt::format("cannot load model '{}': ", path);
      text += fmt::format("#   {}: refuses it: {}\n", engine,
                          printable(reason.substr(reason.starts_with(start) ? start.size() : 0), 300));
    }
  }
  print(text + pipeline_for(model, picture));
  return 0;
}

}
