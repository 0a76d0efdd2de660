// Decides for each model in turn. It is judged together with those that were kept before it, against the original
// pipeline and from the files that would be written, so what the last trial measured is what the user gets.
#include "skerry/quantize.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "compare/timed_run.hpp"
#include "core/fail.hpp"
#include "io/sinks/file_guard.hpp"
#include "models/cache.hpp"
#include "quantize/calibration.hpp"
#include "quantize/converter.hpp"
#include "quantize/output_folder.hpp"
#include "quantize/pipeline_copy.hpp"
#include "quantize/trials.hpp"
#include "skerry/bundle.hpp"

namespace skerry {
namespace quantizing {
namespace {

namespace fs = std::filesystem;
using Decision = Quantization::Decision;

/// Of samples to calibrate on, and of things to compare.
constexpr std::int64_t fewest = 10;
/// With this agreement, it looks no further.
constexpr double hard_to_beat = 0.99;
/// Later attempts are slower, so one replaces a model that has passed only if it agrees this much better.
constexpr double worthwhile_gain = 0.005;

const EngineModel& engine_model_of(const Model& model) { return CachedNetwork::of(model).uncached().engine_model(); }

std::string weights_of(const std::string& xml) { return fs::path(xml).replace_extension(".bin"); }

bool same_ports(const std::vector<ModelPort>& a, const std::vector<ModelPort>& b) {
  return std::ranges::equal(
      a, b, [](const ModelPort& p, const ModelPort& q) { return p.name == q.name && p.type == q.type; });
}

/// Empty if it can be tried.
std::string obstacle_to(const Model& model, const std::vector<Model>& all) {
  const auto is_namesake = [&](const Model& other) { return other->options.name == model->options.name; };
  if (std::ranges::count_if(all, is_namesake) > 1) return "another model has the same `name`; give each its own";
  if (model->engine != "openvino")
    return fmt::format("it runs on {}, and only models on openvino are quantised", model->engine);
  return engine_model_of(model).is_quantized() ? "it is quantised already" : "";
}

void check_options(const std::string& path, const std::vector<FeedSpec>& feeds, const std::string& folder,
                   const QuantizeOptions& options) {
  if (!(options.agreement >= 0 && options.agreement <= 1))
    refuse("the least agreement is {}; give a number from 0 to 1", options.agreement);
  for (const auto& [what, number] : {std::pair{"speed-up", options.speedup}, {"score", options.score}})
    if (!(number >= 0 && std::isfinite(number))) refuse("the least {} is {}; give a number from 0 up", what, number);
  if (is_bundle(path)) refuse("{}: a bundle is compiled already; quantize its pipeline file, and build that", path);
  if (folder.empty()) refuse("the folder's name is empty; say where the models should go");
  io::refuse_url(folder, "the folder");
  if (feeds.empty()) refuse("there is nothing to calibrate on; give an input");
  std::ranges::for_each(feeds, comparing::check_repeatable);
}

class Quantizer {
 public:
  Quantizer(const std::string& path, const std::vector<FeedSpec>& feeds, fs::path folder,
            const QuantizeOptions& options)
      : feeds_(feeds),
        folder_(std::move(folder)),
        options_(options),
        comparing_{.score = options.score, .progress = options.progress},
        file_(load_pipeline_file(path, options.file)),
        copy_(path, options.file, file_) {
    if (file_.models.empty()) refuse("{}: its outputs need no model, so there is nothing to quantize", path);
    for (const Model& model : file_.models) {
      const std::string& name = model->options.name;
      result_.models.push_back({.model = name, .reason = obstacle_to(model, file_.models)});
      if (result_.models.back().reason.empty()) model_files_[name] = new_file_name(name);
    }
    check_targets();
  }

  Quantization run() {
    if (!model_files_.empty()) converter_.emplace(options_);
    const OutputFolder output(folder_);
    staging_ = output.staging();
    if (!model_files_.empty()) calibrate();
    for (std::size_t i = 0; i < file_.models.size(); ++i)
      if (result_.models[i].reason.empty()) decide(file_.models[i], result_.models[i]);

    load_pipeline_file(copy_.write(staging_, kept_));
    std::vector<std::string> names;
    for (const auto& [model, xml] : kept_) names.insert(names.end(), {xml, weights_of(xml)});
    std::ranges::copy(copy_.names(), std::back_inserter(names));
    output.publish(names);
    result_.pipeline = folder_ / names.back();
    return result_;
  }

 private:
  void note(const std::string& text) const {
    if (options_.note) options_.note(text);
  }

  /// Several pipelines may share a folder, and their models' names.
  std::string new_file_name(std::string model) const {
    std::ranges::replace_if(
        model, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '-'; }, '_');
    const std::string stem = fs::path(copy_.names().back()).stem().string() + "." + model.substr(0, 64);
    std::string name = stem + ".int8.xml";
    const auto is_taken = [&](const auto& entry) { return entry.second == name; };
    for (int number = 2; std::ranges::any_of(model_files_, is_taken); ++number)
      name = fmt::format("{}{}.int8.xml", stem, number);
    return name;
  }

  void check_targets() const {
    io::FileGuard guard;
    for (const std::string& path : file_.files) guard.protect(path, "a file of the pipeline");
    for (const FeedSpec& feed : feeds_)
      for (const SourceSpec& source : feed.sources) guard.protect_input(source.url);
    for (const auto& [model, xml] : model_files_)
      for (const std::string& name : {xml, weights_of(xml)}) guard.check(folder_ / name, "the int8 model");
    for (const std::string& name : copy_.names()) {
      const fs::path target = folder_ / name;
      guard.check(target, "the new pipeline file");
      if (std::error_code ignored; fs::exists(target, ignored) && !PipelineCopy::has_written(target))
        refuse("{} is there already, and is not from `skerry quantize`; remove it, or choose another folder",
               target.string());
    }
  }

  void calibrate() {
    note("running the pipeline, to see what its models are given");
    for (const auto& [model, xml] : model_files_) samples_.try_emplace(model, staging_ / (xml + ".samples"));
    CompareOptions options = comparing_;
    options.note = options_.note;
    calibration_ = draw_samples(compile(file_.graph, options_.compile), feeds_, samples_, options);
  }

  void decide(const Model& model, Decision& decision) {
    const Samples& samples = samples_.at(decision.model);
    const std::string source = samples.folder() / "float.xml";
    if (samples.runs() == 0) {
      decision.reason = "it never ran on this input; give one on which it does";
    } else if (std::ssize(samples) < fewest) {
      decision.reason = fmt::format(
          "too little data: calibrating needs {} of its inputs, and the half of the frames "
          "that is for that gave {}; give more input",
          fewest, samples.size());
    } else if (!engine_model_of(model).save_as_ir(source, model->info.metadata)) {
      decision.reason = "it is compiled already; name the model that it was exported from";
    } else {
      decision = best_attempt(model, source);
    }
    if (calibration_.failed_frames > 0)
      decision.reason += fmt::format("; frames that failed were left out: {}", calibration_.failed_frames);
  }

  Decision best_attempt(const Model& model, const fs::path& source) {
    const std::string& name = model->options.name;
    const Pipeline original = compile(evidence_of(file_.graph, name, calibration_.input_types).graph, options_.compile);
    Decision best;
    std::string best_file;
    for (int attempt = 0; attempt < Converter::attempts; ++attempt) {
      if (best.int8 && (best.agreement >= hard_to_beat || attempt >= Converter::all_int8_attempts)) break;
      const std::string xml = source.parent_path() / fmt::format("attempt{}.xml", attempt);
      if (attempt == 0) note(fmt::format("{}: calibrating on {} of its inputs", name, samples_.at(name).size()));
      if (attempt > 0)
        note(fmt::format("{}: trying again, with {}", name,
                         attempt < Converter::all_int8_attempts ? "finer ranges" : "more of it in float"));
      const std::optional<std::string> failure = converter_->convert(source, source.parent_path(), xml, attempt);
      const Decision tried =
          failure ? Decision{.model = name, .reason = "NNCF failed on it: " + *failure} : try_out(model, xml, original);
      if (attempt == 0 || tried.agreement > best.agreement.value_or(0) + (best.int8 ? worthwhile_gain : 0)) {
        best = tried;
        best_file = xml;
      }
      note(fmt::format("{}: {}", name, tried.reason));
      // More care makes it no faster, and gives no more data.
      if (!tried.agreement) break;
    }
    if (best.int8) {
      const fs::path target = staging_ / (kept_[name] = model_files_.at(name));
      fs::rename(best_file, target);
      fs::rename(weights_of(best_file), weights_of(target));
    }
    return best;
  }

  Decision try_out(const Model& model, const std::string& xml, const Pipeline& original) const {
    const std::string& name = model->options.name;
    std::map<std::string, std::string> models = kept_;
    models[name] = xml;
    const PipelineFile candidate = load_pipeline_file(copy_.write(staging_, models));
    const Model& int8 =
        *std::ranges::find(candidate.models, name, [](const Model& each) { return each->options.name; });
    if (!engine_model_of(int8).is_quantized()) return {.model = name, .reason = "it has no layer that gains from int8"};
    if (!same_ports(model->info.inputs, int8->info.inputs) || !same_ports(model->info.outputs, int8->info.outputs))
      return {.model = name, .reason = "NNCF changed its inputs or outputs"};
    for (const auto& [key, value] : model->info.metadata)
      if (const auto kept = int8->info.metadata.find(key); kept == int8->info.metadata.end() || kept->second != value)
        return {.model = name, .reason = fmt::format("OpenVINO IR cannot hold its metadata '{}'", key)};

    const double speedup = model_speedup(model, int8, samples_.at(name).first(), comparing_);
    Decision decision{
        .model = name, .reason = fmt::format("int8 is {:.2f} times as fast", speedup), .speedup = speedup};
    if (speedup < options_.speedup) {
      decision.reason += fmt::format(", and {:g} is needed", options_.speedup);
      return decision;
    }
    const Evidence evidence = evidence_of(candidate.graph, name, calibration_.input_types);
    const comparing::Scores scores =
        held_out_agreement(original, compile(evidence.graph, options_.compile), feeds_, comparing_);
    if (const std::optional<std::string>& error = scores.new_error()) {
      decision.reason += ", but a frame fails with it: " + *error;
    } else {
      judge(scores.agreements(), evidence.own, decision);
    }
    return decision;
  }

  void judge(const std::vector<OutputAgreement>& outputs, std::size_t own, Decision& decision) const {
    // A picture is no evidence where the regions that belong in it are missing.
    const bool only_pictures =
        std::ranges::all_of(outputs, [](const auto& each) { return each.measure == "pictures"; });
    const auto evidence = [&](const OutputAgreement& each) {
      return each.measure == "pictures" && !only_pictures ? 0 : std::max(each.things, each.other_things);
    };
    // Nor is a flag such as "the room is empty", which agrees on every frame of a scene that never tests the model.
    const std::span witnesses(outputs.data(), own > 0 ? own : outputs.size());
    const OutputAgreement* worst = &*std::ranges::max_element(witnesses, {}, evidence);
    if (evidence(*worst) < fewest) {
      decision.reason = fmt::format(
          "too little data: judging it needs {} results with a score of {:g} or more, and the other frames gave {}; "
          "give more input, or a lower score",
          fewest, options_.score, evidence(*worst));
      return;
    }
    for (const OutputAgreement& each : outputs)
      if (each.agreement < worst->agreement) worst = &each;
    decision.agreement = worst->agreement;
    decision.int8 = worst->agreement >= options_.agreement;
    decision.reason += decision.int8
                           ? fmt::format(", and '{}' agrees to {:.3f} on other frames", worst->name, worst->agreement)
                           : fmt::format(", but '{}' agrees to only {:.3f} on other frames, and {:g} is needed",
                                         worst->name, worst->agreement, options_.agreement);
    if (!worst->doubt.empty()) decision.reason += fmt::format(" (a small sample: {})", worst->doubt);
  }

  const std::vector<FeedSpec>& feeds_;
  const fs::path folder_;
  const QuantizeOptions& options_;
  const CompareOptions comparing_;
  const PipelineFile file_;
  const PipelineCopy copy_;
  std::optional<Converter> converter_;
  fs::path staging_;
  CalibrationRun calibration_;
  /// By their models' names. The first has every model that is tried, and the last those that stay in int8.
  std::map<std::string, std::string> model_files_;
  std::map<std::string, Samples> samples_;
  std::map<std::string, std::string> kept_;
  Quantization result_;
};

}
}

Quantization quantize(const std::string& pipeline_file, const std::vector<FeedSpec>& feeds, const std::string& folder,
                      const QuantizeOptions& options) {
  quantizing::check_options(pipeline_file, feeds, folder, options);
  return quantizing::Quantizer(pipeline_file, feeds, folder, options).run();
}

}
