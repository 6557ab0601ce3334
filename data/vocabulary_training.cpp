#include "data/vocabulary_training.h"

#include <unicode/unistr.h>
#include <unicode/uscript.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "common/errors.h"
#include "common/messages.h"
#include "data/cleaning.h"
#include "data/merge_learning.h"
#include "data/piece_table.h"
#include "data/stored.pb.h"

namespace gourmet {
namespace {

/// The unknown piece, the end of sentence and the bytes.
constexpr int kSpecialPieces = 258;
constexpr double kCharacterCoverage = 0.9999;

/// The characters that have a piece. The first is the word boundary.
struct Alphabet {
  std::vector<std::string> characters{std::string(kWordBoundary)};
  std::unordered_map<int, int32_t> index_of;
};

/// The commonest characters, `most` at most. The others are written as bytes, and so is a literal word boundary.
Alphabet choose_alphabet(const std::vector<WordCount>& words, int most) {
  std::unordered_map<int, int64_t> counts;
  int64_t total = 0;
  for (const auto& [word, count] : words) {
    for (size_t position = 0; position < word.size(); total += count) counts[next_character(word, position)] += count;
  }
  counts.erase(U'\u2581');
  std::vector<std::pair<int64_t, int>> ranking;
  ranking.reserve(counts.size());
  for (const auto& [character, count] : counts) ranking.emplace_back(-count, character);
  std::ranges::sort(ranking);

  Alphabet alphabet;
  int64_t covered = 0;
  for (const auto& [negated_count, character] : ranking) {
    if (std::ssize(alphabet.characters) >= most || covered >= kCharacterCoverage * total) break;
    alphabet.index_of[character] = static_cast<int32_t>(alphabet.characters.size());
    icu::UnicodeString(character).toUTF8String(alphabet.characters.emplace_back());
    covered -= negated_count;
  }
  return alphabet;
}

/// Japanese mixes its three scripts within a word, so they count as one.
UScriptCode script_of(int character) {
  constexpr int kProlongedSoundMark = 0x30FC;
  UErrorCode status = U_ZERO_ERROR;
  const UScriptCode script = uscript_getScript(character, &status);
  const bool kana = script == USCRIPT_HIRAGANA || script == USCRIPT_KATAKANA || character == kProlongedSoundMark;
  return kana ? USCRIPT_HAN : script;
}

/// Gathers the stretches of words that pieces may span. They end where the script changes, which sets punctuation and
/// digits apart, and at characters with no piece.
class Segmenter {
 public:
  void start_word(int64_t count) {
    cut();
    count_ = count;
    script_ = USCRIPT_INHERITED;
  }

  /// `character` is one of the piece's that has its script, or negative for none.
  void add(int32_t piece, int character) {
    if (const UScriptCode script = character < 0 ? USCRIPT_INHERITED : script_of(character);
        script != USCRIPT_INHERITED) {
      if (script_ != USCRIPT_INHERITED && script_ != script) cut();
      script_ = script;
    }
    pieces_.push_back(piece);
  }

  void cut() {
    if (pieces_.size() > 1) segments_.push_back({pieces_, count_});
    pieces_.clear();
  }

  std::vector<Segment> finish() && {
    cut();
    return std::move(segments_);
  }

 private:
  std::vector<Segment> segments_;
  std::vector<int32_t> pieces_;
  int64_t count_ = 0;
  UScriptCode script_ = USCRIPT_INHERITED;
};

std::vector<Segment> segments_of_characters(const std::vector<WordCount>& words, const Alphabet& alphabet) {
  Segmenter segmenter;
  for (const auto& [word, count] : words) {
    segmenter.start_word(count);
    segmenter.add(0, -1);
    for (size_t position = 0; position < word.size();) {
      const int character = next_character(word, position);
      const auto found = alphabet.index_of.find(character);
      found == alphabet.index_of.end() ? segmenter.cut() : segmenter.add(found->second, character);
    }
  }
  return std::move(segmenter).finish();
}

std::vector<Segment> segments_of_pieces(const std::vector<WordCount>& words, const Vocabulary& vocabulary) {
  Segmenter segmenter;
  Tokens tokens;
  for (const auto& [word, count] : words) {
    segmenter.start_word(count);
    tokens.clear();
    vocabulary.encode_word(word, tokens);
    for (const Token token : tokens) {
      const std::string& text = vocabulary.spelling(token);
      size_t position = text.starts_with(' ') ? 1 : 0;
      const int character = position < text.size() ? next_character(text, position) : -1;
      vocabulary.find(text) == token ? segmenter.add(token, character) : segmenter.cut();
    }
  }
  return std::move(segmenter).finish();
}

using Model = stored::SentencePieceModel;

/// It merges after all those before it.
void append_piece(Model& model, const std::string& text, Model::Piece::Type type, float lowest_score = 0) {
  Model::Piece& piece = *model.add_pieces();
  piece.set_piece(text);
  piece.set_type(type);
  piece.set_score(lowest_score - static_cast<float>(model.pieces_size()));
}

Vocabulary with_more_pieces(const Vocabulary& vocabulary, std::span<const std::string> pieces) {
  auto model = parsed<Model>(vocabulary.sentencepiece_model());
  if (vocabulary.is_imported() || model.trainer_spec().model_type() != Model::TrainerSpec::BPE)
    throw UserError("only a byte-pair vocabulary that was not imported with a model can grow; leave out --new-pieces");
  const float lowest = std::ranges::min(model.pieces(), {}, &Model::Piece::score).score();
  for (const std::string& piece : pieces) append_piece(model, piece, Model::Piece::NORMAL, lowest);
  model.mutable_trainer_spec()->set_vocab_size(model.pieces_size());
  return vocabulary.with_sentencepiece(model.SerializeAsString());
}

std::string sentencepiece_model(const std::vector<std::string>& pieces) {
  Model model;
  append_piece(model, "<unk>", Model::Piece::UNKNOWN);
  append_piece(model, "</s>", Model::Piece::CONTROL);
  for (int value = 0; value < 256; ++value) append_piece(model, byte_piece_name(value), Model::Piece::BYTE);
  for (const std::string& piece : pieces) append_piece(model, piece, Model::Piece::NORMAL);

  Model::TrainerSpec& spec = *model.mutable_trainer_spec();
  spec.set_model_type(Model::TrainerSpec::BPE);
  spec.set_vocab_size(model.pieces_size());
  spec.set_byte_fallback(true);
  spec.set_bos_id(-1);
  spec.set_eos_id(1);
  model.mutable_normalizer_spec()->set_name("identity");
  return model.SerializeAsString();
}

}  // namespace

int default_vocabulary_size(int64_t training_pairs) {
  return 1000 * std::clamp(static_cast<int>(std::lround(std::sqrt(training_pairs) / 40)), 1, 64);
}

Vocabulary train_vocabulary(const std::vector<WordCount>& words, int size) {
  const int free_pieces = size - kSpecialPieces;
  const Alphabet alphabet = choose_alphabet(words, free_pieces / 2);
  return Vocabulary::from_sentencepiece(
      sentencepiece_model(learn_merges(alphabet.characters, segments_of_characters(words, alphabet), free_pieces)));
}

void Neighbours::add(std::span<const Token> tokens) {
  for (size_t i = 1; i < tokens.size(); ++i) {
    if (!vocabulary_.spelling(tokens[i]).starts_with(' ')) pairs_.emplace(tokens[i - 1], tokens[i]);
  }
}

absl::flat_hash_set<std::string> Neighbours::joined() const {
  absl::flat_hash_set<std::string> names;
  for (const auto& [left, right] : pairs_) names.insert(vocabulary_.name(left) + vocabulary_.name(right));
  return names;
}

// SentencePiece makes a new merge only once no older one applies, so the first acts on the old cut of a word.
Vocabulary grow_vocabulary(const Vocabulary& vocabulary, const std::vector<WordCount>& words, int more,
                           const Neighbours& old) {
  std::vector<std::string> characters = choose_alphabet(words, kMostPieces).characters;
  std::erase_if(characters, [&](const std::string& text) { return text == kWordBoundary || vocabulary.find(text); });
  characters.resize(std::min<size_t>(characters.size(), (more + 1) / 2));
  const Vocabulary spelt = with_more_pieces(vocabulary, characters);

  std::vector<std::string> pieces(spelt.pieces());
  for (Token piece = 0; piece < spelt.pieces(); ++piece) pieces[piece] = spelt.name(piece);
  const absl::flat_hash_set<std::string> barred = old.joined();
  pieces = learn_merges(std::move(pieces), segments_of_pieces(words, spelt), vocabulary.pieces() + more,
                        [&](const std::string& piece) { return barred.contains(piece); });
  return with_more_pieces(spelt, std::span(pieces).subspan(spelt.pieces()));
}

}  // namespace gourmet
