#include "data/second_source.h"

#include <fmt/ranges.h>

#include <cstdio>

#include "common/errors.h"
#include "common/process.h"
#include "data/cleaning.h"
#include "data/formats/line_reader.h"

namespace gourmet {
namespace {

/// A file with no name, which nobody else can open and no failure leaves behind.
class NamelessFile {
 public:
  explicit NamelessFile(std::string_view content) : file_(std::tmpfile(), std::fclose) {
    if (!file_ || std::fwrite(content.data(), 1, content.size(), file_.get()) != content.size() ||
        std::fflush(file_.get()) != 0)
      throw UserError("cannot write a temporary file; is /tmp full?");
  }

  /// For this process and its children.
  fs::path path() const { return fmt::format("/proc/self/fd/{}", fileno(file_.get())); }

 private:
  std::unique_ptr<FILE, int (*)(FILE*)> file_;
};

}  // namespace

SecondSource::SecondSource(SecondSourceConfig config, const Vocabulary& vocabulary)
    : config_(std::move(config)), source_text_(vocabulary, config_.from()), output_text_(vocabulary, config_.to()) {
  if (!config_.has_file()) return;
  for (LineReader reader({config_.file()}); const auto line = reader.next();) {
    if (is_blank_text(*line)) continue;
    const size_t tab = line->find('\t');
    if (tab == std::string_view::npos || line->size() > kMaxLineBytes || !is_utf8(*line)) {
      throw UserError(
          "{}, line {}: it needs a sentence, a tab and the other system's output, in UTF-8 and at most {} bytes",
          reader.name(), reader.lines(), kMaxLineBytes);
    }
    if (const size_t next = line->find('\t', tab + 1);
        next != std::string_view::npos && !is_blank_text(line->substr(next)))
      throw UserError("{}, line {}: it has a third column; keep only the source and the output", reader.name(),
                      reader.lines());
    known_.try_emplace(source_text_.encode_source(clean_text(line->substr(0, tab))),
                       output_text_.encode_source(clean_text(line->substr(tab + 1))));
  }
}

std::vector<std::string> SecondSource::run_command(std::span<const Tokens> sources, std::string_view line_end) {
  std::string text;
  for (const Tokens& source : sources) text += source_text_.decode(source).append(line_end);
  const NamelessFile input(text);
  const NamelessFile output("");
  Process process({config_.command().begin(), config_.command().end()}, {input.path(), output.path()});
  if (const int status = process.wait()) {
    throw UserError("`{}` has failed with status {}; give a program and its arguments, which no shell reads",
                    fmt::join(config_.command(), " "), status);
  }
  std::vector<std::string> lines;
  for (LineReader reader({output.path(), "the output of " + config_.command(0)}); const auto line = reader.next();)
    lines.push_back(clean_text(*line));
  return lines;
}

// Apertium breaks a line where its dictionary has a line break. A number between the sentences comes through unchanged,
// and shows where each ends.
std::vector<std::string> SecondSource::translate(std::span<const Tokens> sources) {
  constexpr std::string_view kMarker = "7305918264";
  std::vector<std::string> outputs = run_command(sources, "\n");
  const size_t lines = outputs.size();
  if (lines > sources.size()) {
    outputs.assign(1, "");
    for (const std::string& line : run_command(sources, fmt::format("\n{}.\n", kMarker)))
      line.contains(kMarker) ? outputs.emplace_back() : outputs.back() += ' ' + line;
    outputs.pop_back();
  }
  if (outputs.size() != sources.size()) {
    throw UserError("`{}` has made {} lines of {}; it must write one for each", fmt::join(config_.command(), " "),
                    lines, sources.size());
  }
  return outputs;
}

std::vector<Tokens> SecondSource::outputs(std::span<const Tokens> sources) {
  std::vector<Tokens> result;
  if (!config_.has_file()) {
    for (const std::string& line : translate(sources)) result.push_back(output_text_.encode_source(line));
    return result;
  }
  for (const Tokens& source : sources) {
    const auto found = known_.find(source);
    if (found == known_.end() && !source.empty())
      throw UserError("{} has no line for \"{}\"; add one for every source, in the first column and with no quoting",
                      config_.file(), source_text_.decode(source));
    result.push_back(source.empty() ? Tokens() : found->second);
  }
  return result;
}

std::string SecondSource::table(std::span<const Tokens> sources) {
  std::string lines;
  for (size_t i = 0; const Tokens& output : outputs(sources))
    lines += fmt::format("{}\t{}\n", source_text_.decode(sources[i++]), output_text_.decode(output));
  return lines;
}

}  // namespace gourmet
