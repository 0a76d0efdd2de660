// Streams, with their sources, results and sinks.
#include <mutex>
#include <set>

#include "binding.hpp"
#include "claims.hpp"
#include "skerry/files.hpp"
#include "skerry/pipeline.hpp"
#include "skerry/push_source.hpp"

namespace skerry::python {
namespace {

using std::chrono::milliseconds;

/// Remembers the type of its frames. Only with that can Python tell what an empty list among the results would hold.
class Input : public Source {
 public:
  explicit Input(std::shared_ptr<Source> inner) : inner_(std::move(inner)) {}
  explicit Input(const SourceInfo& pushed)
      : inner_(std::make_shared<PushSource>(pushed.name, pushed.live)), info_(pushed) {}

  SourceInfo info() const override { return info_ ? *info_ : inner_->info(); }
  void cancel() override { inner_->cancel(); }
  std::optional<Frame> read() override {
    std::optional<Frame> frame = inner_->read();
    const std::scoped_lock lock(mutex_);
    if (!frame && !failure_.empty()) throw Error(failure_);
    if (frame && !type_.known()) type_ = frame->data.type();
    return frame;
  }

  Type type() const {
    const std::scoped_lock lock(mutex_);
    return type_;
  }
  PushSource& pushed() const { return dynamic_cast<PushSource&>(*inner_); }
  /// Ends a pushed source after the frames that were pushed, with an error unless `failure` is empty.
  void end(std::string failure) {
    const std::scoped_lock lock(mutex_);
    failure_ = std::move(failure);
    pushed().close();
  }

 private:
  std::shared_ptr<Source> inner_;
  std::optional<SourceInfo> info_;
  mutable std::mutex mutex_;
  Type type_;
  std::string failure_;
};

struct SourceHandle {
  std::shared_ptr<Input> input;
};

class StreamHandle;
/// For closing the streams that outlive the interpreter. Python's lock guards it.
std::set<StreamHandle*>& open_streams = *new std::set<StreamHandle*>;

class StreamHandle {
 public:
  StreamHandle(const Pipeline& pipeline, const std::vector<std::vector<std::optional<SourceHandle>>>& sources,
               int in_flight, bool keep_all) {
    std::vector<Feed> feeds;
    for (const auto& each : sources) {
      Feed& feed = feeds.emplace_back();
      for (const auto& source : each) feed.push_back(source ? source->input : nullptr);
    }
    stream_ = unlocked([&] {
      return std::make_shared<Stream>(pipeline.stream(feeds, {.in_flight = in_flight, .keep_all = keep_all}));
    });
    open_streams.insert(this);
  }
  StreamHandle(const StreamHandle&) = delete;
  StreamHandle& operator=(const StreamHandle&) = delete;
  ~StreamHandle() { stop(); }

  /// Tells too whether the stream has ended.
  std::pair<std::optional<Result>, bool> pull(int patience) {
    if (!stream_) return {std::nullopt, true};
    std::shared_ptr<Stream> shared = stream_;
    return unlocked([&] {
      // Another thread may stop it meanwhile, and this one then destroys it.
      const std::shared_ptr<Stream> stream = std::move(shared);
      std::optional<Result> result = stream->pull(milliseconds(patience));
      const bool ended = !result && stream->ended();
      return std::pair(std::move(result), ended);
    });
  }

  /// Never waits, since the collector may call it from anywhere, one of this stream's own ops included.
  void stop() {
    if (open_streams.erase(this) == 0) return;
    stream_->stop();
    destroyed_ = in_background([stream = std::move(stream_)]() mutable { stream.reset(); });
  }

  bool wait_for_end(int patience) const {
    if (!destroyed_.valid() || Callback::on_this_thread()) return true;
    return unlocked([&] { return destroyed_.wait_for(milliseconds(patience)) == std::future_status::ready; });
  }

 private:
  std::shared_ptr<Stream> stream_;
  std::shared_future<void> destroyed_;
};

void finish_work() {
  while (!open_streams.empty()) (*open_streams.begin())->stop();
  wait_for_unlocked_threads();
}

/// For the child of a fork, which frees none of this module's objects from now on. Their destructors would wait for
/// threads that it does not have, and remove the files that its parent is writing.
void disown_all(nb::handle module) {
  open_streams.clear();
  for (const nb::handle member : nb::cast<nb::dict>(module.attr("__dict__")).values())
    if (PyType_Check(member.ptr())) reinterpret_cast<PyTypeObject*>(member.ptr())->tp_dealloc = [](PyObject*) {};
}

/// What readers have to say waits here for Python to log it, so that they never need its lock.
struct Notes {
  void add(const std::string& note) {
    const std::scoped_lock lock(mutex);
    if (waiting.size() < 1000) waiting.push_back(note);
  }
  std::vector<std::string> take() {
    const std::scoped_lock lock(mutex);
    return std::exchange(waiting, {});
  }

  std::mutex mutex;
  std::vector<std::string> waiting;
}& notes = *new Notes;

SourceHandle open_file(const std::string& path, bool upright, int threads, std::int64_t frames, double timeout,
                       int reconnect, const std::map<std::string, std::string>& ffmpeg) {
  const OpenOptions options{.upright = upright,
                            .threads = threads,
                            .frames = frames,
                            .timeout = timeout,
                            .reconnect = static_cast<Reconnect>(reconnect),
                            .ffmpeg = ffmpeg,
                            .note = [](const std::string& note) { notes.add(note); }};
  return {std::make_shared<Input>(unlocked([&] { return open(path, options); }))};
}

SourceHandle open_pushed(const std::string& name, double rate, bool live, bool single) {
  return {std::make_shared<Input>(SourceInfo{.name = name, .single = single, .rate = rate, .live = live})};
}

std::string saving(const std::string& output) { return "saving '" + output + "'"; }

Sink* open_sink(const std::string& output, const std::string& path, const SourceHandle& source, int threads,
                cli::Claims& claims) {
  const SaveOptions options{
      .source = source.input->info(), .threads = threads, .before_open = claims.guard(path, saving(output))};
  return unlocked([&] { return save(output, path, options).release(); });
}

}  // namespace

void bind_stream(nb::module_& module) {
  nb::class_<SourceHandle>(module, "Source")
      .def_static("open", &open_file)
      .def_static("pushed", &open_pushed)
      .def("push", [](const SourceHandle& source, const Data& data,
                      double time) { return unlocked([&] { return source.input->pushed().push(data, time); }); })
      .def("end", [](const SourceHandle& source, std::string failure) { source.input->end(std::move(failure)); })
      .def("type", [](const SourceHandle& source) { return source.input->type(); });

  nb::class_<Result>(module, "Result")
      .def("info",
           [](const Result& r) {
             return nb::make_tuple(r.source, r.feed, r.frame, r.time, r.utc, r.gap, r.dropped, r.latency);
           })
      .def("check",
           [](const Result& result) {
             if (result.error) std::rethrow_exception(result.error);
           })
      .def("output", [](const Result& result, std::size_t index) {
        return unlocked([&] { return unshared(result.outputs().at(index)); });
      });

  nb::class_<cli::Claims>(module, "Claims")
      .def(nb::init<>())
      .def("protect", &cli::Claims::protect)
      .def("claim_no_picture", &cli::Claims::claim_no_picture)
      .def("claim_saved", [](cli::Claims& claims, const std::string& output, const std::string& path) {
        if (!cli::is_pattern(path)) claims.claim(path, saving(output));
      });

  nb::class_<Sink>(module, "Sink")
      .def_static("save", &open_sink, nb::keep_alive<0, 5>())
      .def_static("save_results",
                  [](const std::string& path) { return unlocked([&] { return save_results(path).release(); }); })
      .def("write", [](Sink& sink, const Result& result) { unlocked([&] { sink.write(result); }); })
      .def("finish", [](Sink& sink) { unlocked([&] { sink.finish(); }); });

  nb::class_<StreamHandle>(module, "Stream")
      .def(nb::init<const Pipeline&, const std::vector<std::vector<std::optional<SourceHandle>>>&, int, bool>())
      .def("pull", &StreamHandle::pull)
      .def("stop", &StreamHandle::stop)
      .def("wait_for_end", &StreamHandle::wait_for_end);
  module.def("disown_all", [self = nb::handle(module)] { disown_all(self); });
  module.def("take_notes", [] { return notes.take(); });
  Py_AtExit(finish_work);
}

}  // namespace skerry::python
