#include "io/sinks/text_file.hpp"

#include "io/paths.hpp"

namespace skerry::io {

TextFile::TextFile(const std::string& path, std::optional<std::int64_t> kept)
    : name_(path == "-" ? "standard output" : path), size_(kept.value_or(0)) {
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
  attempt([&] { file_->write(text); });
  size_ += std::ssize(text);
}

void TextFile::finish() {
  attempt([&] { file_->commit(); });
}

}
