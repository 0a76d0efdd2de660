#include "io/sinks/text_file.hpp"

#include <utility>

#include "io/paths.hpp"

namespace skerry::io {

TextFile::TextFile(const std::string& path, std::optional<std::int64_t> kept, std::shared_ptr<const Framing> framing)
    : name_(path == "-" ? "standard output" : path), size_(kept.value_or(0)), framing_(std::move(framing)) {
  file_ = naming(name_, [&] { return std::make_unique<OutputFile>(path, kept); });
}

template <class Action>
void TextFile::attempt(const Action& action) {
  try {
    action();
  } catch (const Error&) {
    keep_unfinished();
    rethrow_within(name_);
  }
}

void TextFile::write(std::string_view text) {
  if (!framing_ || text.empty()) return append(text);
  append((std::exchange(has_head_, true) ? framing_->separator() : framing_->head()).append(text));
}

void TextFile::append(std::string_view text) {
  attempt([&] { file_->write(text); });
  size_ += std::ssize(text);
}

void TextFile::finish() {
  if (framing_) append((std::exchange(has_head_, true) ? "" : framing_->head()) + framing_->tail());
  attempt([&] { file_->commit(); });
  is_finished_ = true;
}

}
