#pragma once

#include "io/sinks/table_rows.hpp"
#include "io/sinks/text_file.hpp"

namespace skerry::io {

/// How one file of results is written. Any thread may use it.
class ResultFormat : public Framing {
 public:
  /// A result's piece of the file, which may be empty. It throws a `UsageError` if the format cannot hold the result.
  virtual std::string text_of(const Result& result, const Remarks& remarks) = 0;
  /// In place of `text_of`, for a good frame that is not written. The format still learns from it, and may refuse it.
  virtual void observe(const Result& /*result*/, const Remarks& /*remarks*/) {}
  /// Before the file ends: what it has held back.
  virtual std::string last_text() { return {}; }
};

enum class Format : std::uint8_t { jsonl, csv, csv_bom, coco, mot };

/// The format that is named by `chosen` or, if that is empty, the one for the extension of `path`. It refuses a name
/// that it does not know.
Format format_for(const std::string& path, const std::string& chosen);
std::shared_ptr<ResultFormat> result_format(Format format, TableRows::Options options);

std::shared_ptr<ResultFormat> coco_format(std::vector<std::string> omit);
std::shared_ptr<ResultFormat> mot_format(std::vector<std::string> omit);

/// For those two: the place of the result's one output of regions, and its regions less any whose box is not finite.
std::size_t output_to_score(const Result& result, std::span<const std::string> omit);
std::vector<const Region*> regions_to_score(const Data& output);
/// They need a score, so a region without one gets 1.
float score_of(const Region& region);
[[noreturn]] void refuse_second_sequence();

}
