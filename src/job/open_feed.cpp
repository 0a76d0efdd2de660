#include "job/open_feed.hpp"

#include <algorithm>
#include <deque>
#include <filesystem>
#include <mutex>
#include <utility>

#include "core/demand.hpp"
#include "io/live/dropping_source.hpp"
#include "io/paths.hpp"
#include "io/sources/sources.hpp"
#include "io/sources/url.hpp"

namespace skerry::job {
namespace {

namespace fs = std::filesystem;

/// Peeking gives up after this many frames that cannot be read, since it holds their errors back.
constexpr std::size_t most_peeked = 1000;

class ConstantSource : public Source {
 public:
  explicit ConstantSource(Data data) : data_(std::move(data)) {}

  SourceInfo info() const override { return {.single = true, .frames = 1}; }
  std::optional<Frame> read() override {
    if (data_.empty()) return std::nullopt;
    return Frame{.data = std::exchange(data_, {})};
  }

 private:
  Data data_;
};

bool may_be_live(const std::string& input, const OpenOptions& options) {
  if (options.remote_only || (options.realtime && !input.empty() && !io::is_picture_set(input))) return true;
  std::error_code ignored;
  const fs::file_status status = fs::status(input, ignored);
  if (!fs::exists(status)) return !io::scheme_of(input).empty();
  return fs::is_character_file(status) || io::extension_of(input) == ".sdp";
}

}

SourceInfo expected_info(const FeedSpec& spec) {
  SourceInfo info{.name = spec.name};
  for (const SourceSpec& each : spec.sources) {
    const SourceInfo own = each.source ? each.source->info() : SourceInfo{io::without_passwords(each.url)};
    if (info.name.empty()) info.name = own.name;
    info.live = info.live || own.live || may_be_live(each.source ? own.name : each.url, each.options);
  }
  return info;
}

bool can_wait(const FeedSpec& spec) {
  return std::ranges::all_of(spec.sources, [](const SourceSpec& each) {
    if (each.source) return each.source->info().single;
    std::error_code ignored;
    return each.url != "-" && !may_be_live(each.url, each.options) && !fs::is_other(each.url, ignored);
  });
}

class OpenFeed::Member : public Source {
 public:
  Member(std::shared_ptr<Source> inner, std::string name, std::string url = {})
      : inner_(std::move(inner)), name_(std::move(name)), url_(std::move(url)) {}

  bool is_of(const SourceSpec& spec) const { return spec.url.empty() ? spec.source == inner_ : spec.url == url_; }

  SourceInfo info() const override {
    SourceInfo info = inner_->info();
    if (!name_.empty()) info.name = name_;
    return info;
  }

  std::optional<Frame> read() override {
    if (ahead_.empty() && !read_ahead()) {
      if (failure_) std::rethrow_exception(failure_);
      return std::nullopt;
    }
    Frame frame = std::move(ahead_.front());
    ahead_.pop_front();
    return frame;
  }

  void cancel() override {
    cancelled_ = true;
    inner_->cancel();
  }

  void set_demand(const Demand& demand) override {
    Demand later = demand;
    later.tick += std::ssize(ahead_);
    inner_->set_demand(later);
  }

  bool peek() {
    while (!cancelled_ && ahead_.size() < most_peeked && read_ahead())
      if (!ahead_.back().error) return true;
    return false;
  }

  Type type() const { return typed_ ? type_ : Type(); }
  bool failed_at(std::int64_t frame) const { return failed_at_ == frame; }
  std::int64_t dropped_at_end() const { return io::dropped_at_end(*inner_); }

 private:
  /// False at the end.
  bool read_ahead() {
    if (std::exchange(ended_, true)) return false;
    try {
      std::optional<Frame> frame = inner_->read();
      if (!frame) return false;
      if (!typed_ && !frame->error && !frame->data.empty()) {
        type_ = frame->data.type();
        if (frame->shrinkable) type_ = Type::image(type_.format(), frame->shrinkable->full);
        typed_ = true;
      }
      next_ = frame->index.value_or(next_) + 1;
      ahead_.push_back(std::move(*frame));
    } catch (...) {
      failure_ = std::current_exception();
      failed_at_ = next_;
      return false;
    }
    ended_ = false;
    return true;
  }

  std::shared_ptr<Source> inner_;
  std::string name_;
  std::string url_;
  std::deque<Frame> ahead_;
  /// The number of the frame after the last that was read.
  std::int64_t next_ = 0;
  bool ended_ = false;
  std::exception_ptr failure_;

  // Other threads look at these. `type_` does not change once `typed_` is set.
  std::atomic<bool> cancelled_ = false;
  std::atomic<std::int64_t> failed_at_ = -1;
  std::atomic<bool> typed_ = false;
  Type type_;
};

OpenFeed::OpenFeed(const FeedSpec& spec, const std::function<OpenOptions(const OpenOptions&)>& completed,
                   std::shared_ptr<PacketTap> tap) {
  for (const SourceSpec& each : spec.sources) {
    std::shared_ptr<Source> source = each.source;
    OpenOptions options = each.options;
    options.packets = tap;
    if (!each.url.empty()) source = open(each.url, completed(options));
    if (source && !source->info().single) tap = nullptr;
    if (!each.constant.empty()) source = std::make_shared<ConstantSource>(each.constant);
    members_.push_back(source ? std::make_shared<Member>(source, spec.name, each.url) : nullptr);
  }
}

Feed OpenFeed::sources() const { return {members_.begin(), members_.end()}; }

std::vector<std::shared_ptr<OpenFeed::Member>> OpenFeed::members_for(const FeedSpec& next) const {
  std::vector<std::shared_ptr<Member>> unused = members_;
  std::vector<std::shared_ptr<Member>> members;
  for (const SourceSpec& each : next.sources) {
    const auto found = std::ranges::find_if(unused, [&](const auto& member) { return member && member->is_of(each); });
    members.push_back(found == unused.end() ? nullptr : std::exchange(*found, nullptr));
    if (!each.constant.empty())
      members.back() = std::make_shared<Member>(std::make_shared<ConstantSource>(each.constant), next.name);
  }
  return members;
}

Feed OpenFeed::sources_for(const FeedSpec& next) const {
  const std::vector<std::shared_ptr<Member>> members = members_for(next);
  return {members.begin(), members.end()};
}

std::vector<Type> OpenFeed::types_for(const FeedSpec& next) const {
  std::vector<Type> types;
  for (const auto& member : members_for(next)) {
    const Data& constant = next.sources[types.size()].constant;
    types.push_back(member && constant.empty() ? member->type() : constant.type());
  }
  return types;
}

SourceInfo OpenFeed::info() const {
  std::optional<SourceInfo> first;
  for (const auto& member : members_) {
    if (!member) continue;
    SourceInfo info = member->info();
    if (!info.single) return info;
    if (!first || first->name.empty()) first = std::move(info);
  }
  return first.value_or(SourceInfo{.single = true, .frames = 1});
}

void OpenFeed::cancel() const {
  for (const auto& member : members_)
    if (member) member->cancel();
}

bool OpenFeed::peek() const {
  return std::ranges::all_of(members_, [](const auto& member) { return !member || member->peek(); });
}

std::vector<Type> OpenFeed::types() const {
  std::vector<Type> types;
  types.reserve(members_.size());
  for (const auto& member : members_) types.push_back(member ? member->type() : Type());
  return types;
}

std::int64_t OpenFeed::dropped_at_end() const {
  const auto is_sequence = [](const auto& member) { return member && !member->info().single; };
  const auto leader = std::ranges::find_if(members_, is_sequence);
  return leader == members_.end() ? 0 : (*leader)->dropped_at_end();
}

bool OpenFeed::failed_at(std::int64_t frame) const {
  return std::ranges::any_of(members_, [&](const auto& member) { return member && member->failed_at(frame); });
}

}
