#include "worker/aids/aids.h"

#include <fmt/ranges.h>

#include "common/errors.h"
#include "models/device_memory.h"
#include "models/formats/model_card.h"
#include "worker/aids/annotation.h"
#include "worker/parent_model.h"
#include "worker/saved_model.h"

namespace gourmet {
namespace {

void check_needs(const ModelConfig& model, const AidOptions& options) {
  if (model.lexicon() != ModelConfig::LEXICON_NONE && options.lexicons.empty())
    throw UserError("this model consults a lexicon; give it one, with --lexicon or `lexicons`");
  if (model.fusion() && options.language_model.empty())
    throw UserError("this model is fused with a language model; give it that one, with --lm or `language_model`");
  if (model.second_source() && options.second_sources.empty()) {
    throw UserError(
        "this model reads another system's output; give it that, with --second-file, --second-command or "
        "`second_sources`");
  }
  if (!model.second_source() && !options.second_sources.empty())
    throw UserError("this model has no encoder for a second source; train one with `second_sources`");
}

/// A model that has last learnt to translate makes nonsense of having no source. An exported one does not say.
void require_language_model(const fs::path& path) {
  if (is_exported_model(path)) return;
  const CheckpointManifest manifest = newest_checkpoint(path).manifest;
  const auto teaches = [](const TaskConfig& task) {
    return task.kind() == TaskConfig::KIND_LANGUAGE_MODEL && task.stack() == TaskConfig::STACK_DECODER;
  };
  if (std::ranges::none_of(manifest.config().stages(manifest.plan().stage()).tasks(), teaches))
    throw UserError("{} is no language model; train one with `tasks: {{kind: language_model}}`", path);
}

bool is_for(const SecondSourceConfig& second, const Aids::Way& way) {
  return !second.has_to() || Aids::Way(second.from(), second.to()) == way;
}

}  // namespace

AidOptions AidOptions::of(const Config& config) {
  return {.language_model = config.language_model(),
          .lexicons = {config.lexicons().begin(), config.lexicons().end()},
          .second_sources = {config.second_sources().begin(), config.second_sources().end()}};
}

Aids::Aids(const Transformer& model, AidOptions options) : model_(model), options_(std::move(options)) {
  check_needs(model.config(), options_);
  for (const std::string& path : options_.lexicons) lexicons_.files.emplace_back(TextFile{path});
  for (const std::string& path : options_.terms) terms_.files.emplace_back(TextFile{path});
  if (options_.language_model.empty()) return;
  require_language_model(options_.language_model);
  with_enough_memory(
      [&] { language_model_.emplace(load_model(options_.language_model, model.parameters().compute()), model); });
}

void Aids::check_for(std::span<const Way> ways) const {
  for (const Lexicons* lexicons : {&lexicons_, &terms_}) {
    for (const LexiconFile& file : lexicons->files) {
      if (!file.languages() && ways.size() > 1) {
        throw UserError(
            "cannot tell the languages of {}; name it for its columns, as {}-{}.tsv, or make its first row their codes",
            file.name(), ways[0].first, ways[0].second);
      }
      if (std::ranges::none_of(ways, [&](const Way& way) { return file.serves(way.first, way.second); })) {
        throw UserError(
            "by its name or first row, {} is for {}, which is not what is translated here; rename it, or leave it out",
            file.name(), fmt::join(file.languages().value(), " and "));
      }
    }
  }
  for (const SecondSourceConfig& second : options_.second_sources) {
    if (!second.has_to() && ways.size() > 1)
      throw UserError("a second source is for one direction; choose it with --from and --to");
    if (std::ranges::none_of(ways, [&](const Way& way) { return is_for(second, way); }))
      throw UserError("there are no pairs from {} to {} for a second source; check its 'from' and 'to'", second.from(),
                      second.to());
  }
}

PieceLexicon* Aids::in_pieces(Lexicons& lexicons, const Way& way) const {
  const auto [place, is_new] = lexicons.by_way.try_emplace(way);
  std::optional<PieceLexicon>& lexicon = place->second;
  if (is_new) {
    std::vector<LexiconEntry> entries;
    for (const LexiconFile& file : lexicons.files) {
      for (LexiconEntry& entry : file.between(way.first, way.second)) entries.push_back(std::move(entry));
    }
    if (!entries.empty()) lexicon.emplace(std::move(entries), model_, way.first, way.second);
  }
  return lexicon ? &*lexicon : nullptr;
}

SecondSource* Aids::second_source(const Way& way) {
  if (const auto made = second_sources_.find(way); made != second_sources_.end()) return &made->second;
  const auto found =
      std::ranges::find_if(options_.second_sources, [&](const auto& second) { return is_for(second, way); });
  if (found == options_.second_sources.end()) return nullptr;
  SecondSourceConfig config = *found;
  config.set_from(way.first);
  config.set_to(way.second);
  return &second_sources_.try_emplace(way, config, model_.vocabulary()).first->second;
}

Aids::Way Aids::way_of(const Source& source) const {
  const std::vector<std::string>& codes = model_.vocabulary().languages();
  return {codes[source.language], codes[source.target_language]};
}

void Aids::suggest(Source& source) {
  if (model_.config().lexicon() != ModelConfig::LEXICON_NONE) suggest(source, way_of(source));
}

void Aids::suggest(Source& source, const Way& way) {
  if (PieceLexicon* own = lexicon(way)) add_suggestions(source, *own);
}

void Aids::add_to(std::span<Source> sources, const Way& way) {
  if (SecondSource* second = second_source(way)) {
    std::vector<Tokens> sentences(sources.size());
    std::ranges::transform(sources, sentences.begin(), &Source::tokens);
    for (size_t i = 0; Tokens& output : second->outputs(sentences)) sources[i++].second = fitted(std::move(output));
  }
  PieceLexicon* own_terms = terms(way);
  for (Source& source : sources) {
    if (own_terms != nullptr && options_.requires_terms) require_terms(source, *own_terms);
    if (own_terms != nullptr && options_.marks_terms) mark_terms(source, *own_terms);
    if (model_.config().lexicon() != ModelConfig::LEXICON_NONE) suggest(source, way);
  }
}

TranslateOptions Aids::added_to(TranslateOptions options) const {
  options.language_model = language_model();
  options.language_model_weight = options_.language_model_weight;
  return options;
}

}  // namespace gourmet
