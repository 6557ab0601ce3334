#pragma once

#include "data/lexicon/lexicon_file.h"
#include "data/second_source.h"
#include "models/search/translator.h"
#include "worker/aids/piece_lexicon.h"

namespace gourmet {

/// All that a model can consult beside its sources.
struct AidOptions {
  static AidOptions of(const Config& config);

  std::string language_model;
  /// For shallow fusion.
  std::optional<double> language_model_weight;
  std::vector<std::string> lexicons;
  /// One with no languages is for any direction.
  std::vector<SecondSourceConfig> second_sources;
  /// Lexicons whose translations are to be used: marked in the source, required of the search, or only counted.
  std::vector<std::string> terms;
  bool marks_terms = false;
  bool requires_terms = false;
};

/// Those, read and ready for one model, or for any with its architecture and vocabulary. For one thread.
class Aids {
 public:
  /// Throws a UserError if the model cannot do without one that is missing.
  Aids(const Transformer& model, AidOptions options);

  /// Language codes. The first is empty if the model need not know it.
  using Way = std::pair<std::string, std::string>;
  /// Throws a UserError unless it is clear which of these each aid is for, and it is for one.
  void check_for(std::span<const Way> ways) const;

  /// Each is null if there is none.
  const LanguageModel* language_model() const { return language_model_ ? &*language_model_ : nullptr; }
  PieceLexicon* lexicon(const Way& way) { return in_pieces(lexicons_, way); }
  PieceLexicon* terms(const Way& way) { return in_pieces(terms_, way); }
  SecondSource* second_source(const Way& way);

  Way way_of(const Source& source) const;
  /// Adds the lexicon's suggestions, if the model reads any.
  void suggest(Source& source);
  /// All that applies to sources as they have just been encoded.
  void add_to(std::span<Source> sources, const Way& way);
  TranslateOptions added_to(TranslateOptions options) const;

 private:
  struct Lexicons {
    std::vector<LexiconFile> files;
    std::map<Way, std::optional<PieceLexicon>> by_way;
  };

  PieceLexicon* in_pieces(Lexicons& lexicons, const Way& way) const;
  void suggest(Source& source, const Way& way);

  const Transformer& model_;
  AidOptions options_;
  std::optional<LanguageModel> language_model_;
  Lexicons lexicons_;
  Lexicons terms_;
  std::map<Way, SecondSource> second_sources_;
};

}  // namespace gourmet
