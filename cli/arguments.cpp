#include "arguments.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <limits>

#include "recording_options.hpp"

namespace skerry::cli {
namespace {

/// In place of CLI11's range, which reads 010 as 8.
CLI::Validator up_to(std::int64_t most, std::int64_t least = 1) {
  const auto rewrite = [most, least](std::string& text) {
    std::int64_t number = -1;
    const char* const end = text.data() + text.size();
    if (std::from_chars(text.data(), end, number).ptr != end || number < least || number > most)
      return fmt::format("'{}' is no whole number from {} {}", text, least,
                         most == std::numeric_limits<std::int64_t>::max() ? "up" : fmt::format("to {}", most));
    text = std::to_string(number);
    return std::string();
  };
  return {rewrite, ""};
}

/// A shell variable that is not set must not switch an output off in silence, nor make the next option its name.
std::string names_a_file(const std::string& path) {
  if (path.starts_with("--")) return fmt::format("give a file's name before {}", path);
  return path.empty() ? "the file's name is empty" : "";
}

/// Takes one value each time it is given, so that inputs may follow it.
CLI::Option* add_repeatable(CLI::App& command, const std::string& name, const std::string& value,
                            std::vector<std::string>& values, const std::string& help) {
  return command.add_option(name, values, help)->option_text(value)->expected(1)->allow_extra_args(false)->take_all();
}

void add_format(CLI::App& command, std::string& format, const std::vector<std::string>& choices) {
  command.add_option("--format", format, "How to print it")->check(CLI::IsMember(choices));
}

CLI::App& add_command(CLI::App& app, const std::string& name, const std::string& help, Arguments& arguments) {
  CLI::App& command = *app.add_subcommand(name, help);
  add_repeatable(command, "--plugin", "FILE.so", arguments.plugins, "Load ops, kernels and backends from a library");
  return command;
}

void add_time(CLI::App& command, const std::string& name, double& seconds, const std::string& help) {
  const auto parse = [name, &seconds](const std::string& text) {
    try {
      seconds = parse_time(text);
    } catch (const UsageError& error) {
      throw CLI::ValidationError(name, error.what());
    }
  };
  command.add_option_function<std::string>(name, parse, help)->option_text("T");
}

template <class Choice>
void add_choice(CLI::App& command, const std::string& name, Choice& choice, const std::map<std::string, Choice>& names,
                const std::string& help) {
  command
      .add_option_function<std::string>(
          name, [&choice, names](const auto& given) { choice = names.at(given); }, help)
      ->check(CLI::IsMember(names));
}

void add_pixel_options(CLI::App& command, OpenOptions& open) {
  command.add_flag_callback("--no-upright", [&open] { open.upright = false; }, "Ignore rotation and EXIF tags");
  add_choice(command, "--depth", open.depth, {{"u8", Depth::u8}, {"keep", Depth::keep}},
             "Whether 16-bit and float pictures are cut to 8 bits, as they are by default");
  add_choice(command, "--alpha", open.alpha, {{"drop", Alpha::drop}, {"white", Alpha::white}, {"keep", Alpha::keep}},
             "What becomes of transparency; by default it is dropped");
  command.add_flag_callback("--no-tone-map", [&open] { open.tone_map = false; }, "Give HDR as it is stored");
  add_choice(command, "--deinterlace", open.deinterlace,
             {{"never", Deinterlace::never}, {"tagged", Deinterlace::tagged}, {"always", Deinterlace::always}},
             "Which frames to deinterlace; tagged takes those that are marked as interlaced");
  command
      .add_option("--decoder", open.decoder,
                  "Decode video in hardware: cuda, vaapi or qsv, and :DEVICE if not the first")
      ->option_text("NAME");
}

void add_reading_options(CLI::App& command, PipelineArguments& given) {
  add_time(command, "--start", given.open.start, "Only frames from T on: seconds or H:MM:SS from the first frame");
  add_time(command, "--end", given.open.end, "Only frames before T");
  command.add_option("--rate", given.open.rate, "Only this many frames a second")
      ->option_text("FPS")
      ->check(CLI::PositiveNumber.description(""));
  command.add_flag("--keyframes", given.open.keyframes, "Only key frames");
  command.add_option("--sources", given.sources, "Take the inputs from a sources file")->option_text("FILE");
  add_pixel_options(command, given.open);
  command.add_option("--timeout", given.open.timeout, "How long a camera or a URL may stay silent; by default 10")
      ->option_text("SECONDS")
      ->check(CLI::Range(0.001, 1e6).description(""));
  add_choice(command, "--reconnect", given.open.reconnect,
             {{"never", Reconnect::never}, {"after_loss", Reconnect::after_loss}, {"always", Reconnect::always}},
             "When a live source tries again; always also waits for one that has never answered");
  add_repeatable(command, "--ffmpeg", "KEY=VALUE", given.ffmpeg,
                 "An option for FFmpeg's reader, as in rtsp_transport=udp");
}

/// With `other`, it takes a second pipeline.
CLI::App& add_pipeline_command(CLI::App& app, const std::string& name, const std::string& help, Arguments& arguments,
                               std::string* other = nullptr) {
  CLI::App& command = add_command(app, name, help, arguments);
  PipelineArguments& given = arguments.pipeline;
  command.add_option("PIPELINE", given.pipeline, "A pipeline file or a bundle")->required();
  if (other != nullptr)
    command.add_option("OTHER", *other, "The one to compare it with; it may be the same")->required();
  command
      .add_option("INPUT", given.inputs, "A video, image, folder, .npy, camera or URL; NAME=INPUT feeds a named input")
      ->take_all();
  add_repeatable(command, "--set", "KEY.PATH=VALUE", given.file.settings, "Change a value of the pipeline file");
  add_repeatable(command, "--backends", "A,B,...", given.compile.backends, "The image backends allowed, best first")
      ->delimiter(',');
  command.add_option("--threads", given.compile.threads, "The thread budget; by default one for each core")
      ->option_text("N")
      ->transform(up_to(1024));
  command.add_option("--target", given.target, "Where fused kernels run; a number picks a device, as in cuda:1")
      ->option_text("cpu|opencl|cuda");
  command.add_option("--precision", given.file.precision, "Of every model; auto lets the engine choose")
      ->check(CLI::IsMember({"f32", "auto"}));
  add_reading_options(command, given);
  return command;
}

/// For the commands that read their inputs to the end.
void add_stream_options(CLI::App& command, PipelineArguments& given) {
  command.add_option("--frames", given.open.frames, "Stop each source after this many frames")
      ->option_text("N")
      ->transform(up_to(std::numeric_limits<std::int64_t>::max()));
  command.add_flag("--shrink-jpegs", given.open.shrink_jpegs,
                   "Decode a JPEG at a smaller size if only models read it; their answers change a little");
}

void add_recording_options(CLI::App& command, JobOptions& job) {
  command
      .add_option_function<std::string>(
          "--segment", [&job](const std::string& text) { job.segment = parse_segment(text); },
          "Start a new file this often, for each name with {time}")
      ->option_text("SECONDS");
  command
      .add_option_function<std::string>(
          "--max-disk", [&job](const std::string& text) { job.max_disk = parse_size(text); },
          "Remove the oldest segments and clips beyond this size, as in 500M or 20G")
      ->option_text("SIZE");
}

void add_clip_options(CLI::App& command, RunOptions& run) {
  CLI::Option* clip =
      add_repeatable(command, "--clip", "EVENTS=FILE", run.clips,
                     "Save video round each event of an output, as .mp4 or .mkv; FILE must hold {time} or {frame}");
  command.add_option("--clip-from", run.clip.picture, "The image output to encode; by default the source is copied")
      ->option_text("OUTPUT")
      ->check([](const std::string& name) { return name.empty() ? "the output's name is empty" : ""; })
      ->needs(clip);
  command.add_option("--clip-before", run.clip.before, "How much a clip shows before its event; by default 5")
      ->option_text("SECONDS")
      ->needs(clip);
  command.add_option("--clip-after", run.clip.after, "The same after its last event")
      ->option_text("SECONDS")
      ->needs(clip);
}

/// URLs add up, while of files the last one counts.
void add_results(CLI::App& command, JobOptions& job) {
  const auto take = [&job](const std::vector<std::string>& given) {
    for (const std::string& each : given) {
      const std::size_t scheme_end = each.find("://");
      if (scheme_end != std::string::npos && scheme_end < each.find('/')) {
        job.publish.push_back(each);
      } else {
        job.results = each;
      }
    }
  };
  command
      .add_option_function<std::vector<std::string>>(
          "--results", take,
          "Write a line of JSON for each frame, or a table if FILE is a .csv; each mqtt:// or http(s):// URL gets the "
          "lines too")
      ->option_text("FILE|-|URL")
      ->expected(1)
      ->allow_extra_args(false)
      ->take_all()
      ->check(names_a_file);
}

void add_job_options(CLI::App& command, Arguments& arguments) {
  add_results(command, arguments.run.job);
  command
      .add_option("--results-format", arguments.run.job.results_format, "How to write them, whatever FILE is called")
      ->option_text("jsonl|csv|csv-bom|coco|mot");
  command.add_flag("--skip-empty", arguments.run.job.skip_empty,
                   "Leave frames with nothing in them out of the results, and their rows out of a .npy");
  command.add_option("--summary", arguments.run.job.summary, "Write each source's totals, as .json or .csv")
      ->option_text("FILE|-")
      ->check(names_a_file);
  add_repeatable(command, "--save", "OUTPUT=FILE", arguments.run.saves,
                 "Write an output as .mp4, .mkv, .webm, .png, .jpg, .npy or .csv; FILE may hold {source},"
                 " {time}, {frame}, {index} and {id}, or be a relay's rtsp:// URL");
  add_recording_options(command, arguments.run.job);
  add_clip_options(command, arguments.run);
  add_repeatable(command, "--omit", "OUTPUT", arguments.run.job.omit, "Leave an output out of the results");
  command.add_flag("--resume", arguments.run.job.resume,
                   "Skip the pictures that an earlier run has done, or append to a live run");
  command.add_option("--dump", arguments.run.job.dump, "Write what each model was given, and what it gave")
      ->option_text("DIR")
      ->check(names_a_file);
  command.add_option("--quality", arguments.run.job.quality, "Of videos and .jpg files")
      ->option_text("1..100")
      ->transform(up_to(100));
  add_stream_options(command, arguments.pipeline);
  command.add_flag("--realtime", arguments.pipeline.open.realtime, "Play recordings as cameras, at their own speed");
  command.add_option("--stats", arguments.run.job.stats, "Write counts and times as JSON")
      ->option_text("FILE|-")
      ->check(names_a_file);
  command.add_option("--trace", arguments.run.job.trace, "Write when each island ran, for Perfetto")
      ->option_text("FILE")
      ->check(names_a_file);
}

void add_serve(CLI::App& app, Arguments& arguments) {
  ServerOptions& given = arguments.server;
  CLI::App& command =
      add_pipeline_command(app, "serve", "Run a pipeline, and serve it to browsers and programs", arguments);
  command.footer("Clients must send the token in SKERRY_TOKEN, if that is set. SIGHUP reads the files again.");
  command.preparse_callback([&arguments](std::size_t) {
    arguments.pipeline.may_lack_inputs = true;
    arguments.pipeline.open.reconnect = Reconnect::always;
  });
  command.add_option("--host", given.host, "The address to listen on; any but loopback needs a token")
      ->option_text("ADDRESS");
  command.add_option("--port", given.port, "By default 8750; 0 takes any that is free")
      ->option_text("N")
      ->transform(up_to(65535, 0));
  command.add_option("--view", given.view, "The image output to show; by default the last")->option_text("OUTPUT");
  command.add_option("--max-body", given.max_body, "The largest request; by default 32 MiB")
      ->option_text("BYTES")
      ->transform(up_to(std::int64_t{1} << 40));
  command.add_option("--max-pixels", given.max_pixels, "The largest picture in a request; by default 50 million")
      ->option_text("N")
      ->transform(up_to(std::numeric_limits<std::int64_t>::max()));
  command.add_option("--max-connections", given.max_connections, "How many may be open at once; by default 128")
      ->option_text("N")
      ->transform(up_to(65535));
  command.add_option("--idle-timeout", given.idle_timeout, "How long a client may keep it waiting; by default 30")
      ->option_text("SECONDS")
      ->check(CLI::Range(0.001, 1e6).description(""));
  add_job_options(command, arguments);
}

void add_compare(CLI::App& app, Arguments& arguments) {
  CompareArguments& given = arguments.compare;
  CLI::App& command = add_pipeline_command(
      app, "compare", "Measure how much faster another pipeline is, and how well it agrees", arguments, &given.other);
  add_stream_options(command, arguments.pipeline);
  add_repeatable(command, "--other-set", "KEY.PATH=VALUE", given.other_settings, "As --set, for OTHER alone");
  command.add_option("--other-precision", given.other_precision, "As --precision, for OTHER alone")
      ->check(CLI::IsMember({"f32", "auto"}));
  command.add_option("--other-rate", given.other_rate, "As --rate, for OTHER alone")
      ->option_text("FPS")
      ->check(CLI::PositiveNumber.description(""));
  command.add_flag("--other-keyframes", given.other_keyframes, "As --keyframes, for OTHER alone");
  command.add_flag("--other-shrink-jpegs", given.other_shrink_jpegs, "As --shrink-jpegs, for OTHER alone");
  command.add_option("--score", given.compare.score, "The least score of a region or a class that counts")
      ->option_text("S");
  add_repeatable(command, "--omit", "OUTPUT", given.compare.omit, "Neither compute nor compare an output");
  add_format(command, given.format, {"text", "json"});
}

void add_quantize(CLI::App& app, Arguments& arguments) {
  QuantizeArguments& given = arguments.quantize;
  CLI::App& command =
      add_pipeline_command(app, "quantize", "Make its models int8 where that is faster and agrees", arguments);
  add_stream_options(command, arguments.pipeline);
  command.add_option("-o,--output", given.folder, "The folder for the models and the new pipeline file")
      ->option_text("DIR")
      ->required()
      ->check(names_a_file);
  command.add_option("--agreement", given.quantize.agreement, "The least that each output must keep; by default 0.95")
      ->option_text("0..1");
  command.add_option("--speedup", given.quantize.speedup, "The least that a model must gain; by default 1.15")
      ->option_text("FACTOR");
  command
      .add_option("--score", given.quantize.score, "The least score of a region or a class that counts; by default 0.5")
      ->option_text("S");
  add_format(command, given.format, {"text", "json"});
}

void describe(CLI::App& app, Arguments& arguments) {
  app.set_version_flag("--version", "skerry " SKERRY_VERSION);
  app.require_subcommand(0, 1);
  app.option_defaults()->take_last();

  add_job_options(add_pipeline_command(app, "run", "Run a pipeline on its inputs", arguments), arguments);
  add_serve(app, arguments);

  CLI::App& explain =
      add_pipeline_command(app, "explain", "Show the islands that a pipeline becomes, and why", arguments);
  add_format(explain, arguments.explain.format, {"text", "json", "dot"});
  explain.add_flag("--passes", arguments.explain.passes, "Also print the graph after each pass, on standard error");

  CLI::App& bench = add_pipeline_command(app, "bench", "Time a pipeline on the first frame of its inputs", arguments);
  bench.add_option("--runs", arguments.bench.runs, "How often to run it; by default for two seconds")
      ->option_text("N")
      ->transform(up_to(100'000'000));
  add_format(bench, arguments.bench.format, {"text", "json"});

  CLI::App& build = add_pipeline_command(app, "build", "Compile a bundle for the formats of the inputs", arguments);
  build.add_option("-o,--output", arguments.build.output, "The bundle to write")
      ->option_text("BUNDLE")
      ->required()
      ->check(names_a_file);
  build.add_option("--arch", arguments.build.arch, "The type of machine that will run it; by default this one's")
      ->check(CLI::IsMember({"x86-64", "arm64"}));

  add_compare(app, arguments);
  add_quantize(app, arguments);

  CLI::App& inspect = *app.add_subcommand("inspect", "Describe a model, and print a pipeline file to start from");
  inspect.add_option("MODEL", arguments.model, "A model's file, or hf://OWNER/REPO/FILE")->required();
  inspect.add_option("PICTURE", arguments.picture, "A picture or a video to try the guesses on; by default a drawing");
  app.add_subcommand("recipes", "List the recipes that a pipeline file can import, or print one")
      ->add_option("NAME", arguments.recipe, "The recipe to print");
  app.add_subcommand("devices", "List what fused kernels can run on here");

  CLI::App& ops = add_command(app, "ops", "List the ops, or describe one", arguments);
  ops.add_option("NAME", arguments.ops.name, "The op to describe");
  // It is for `./dev docs`, and an empty group keeps it out of the help.
  ops.add_flag("--reference", arguments.ops.reference)->group("");
}

}

std::optional<Arguments> parse_arguments(int argc, char** argv) {
  CLI::App app("Compiles vision pipelines, and streams video through them.", "skerry");
  Arguments arguments;
  describe(app, arguments);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    if (!app.get_subcommands().empty())
      throw UsageError(std::string(error.what()) + "; see `skerry " + app.get_subcommands()[0]->get_name() +
                       " --help`");
  }
  if (!app.get_subcommands().empty()) arguments.command = app.get_subcommands()[0]->get_name();
  return arguments;
}

}
