#include "data/vocabulary_training.h"

#include <unicode/unistr.h>
#include <unicode/uscript.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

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

/// Cuts a word where the script changes, which sets punctuation and digits apart, and at characters with no piece.
void append_segments(const WordCount& entry, const Alphabet& alphabet, std::vector<Segment>& segments) {
  std::vector<int32_t> pieces{0};
  const auto cut = [&] {
    if (pieces.size() > 1) segments.push_back({pieces, entry.count});
    pieces.clear();
  };
  UScriptCode current = USCRIPT_INHERITED;
  for (size_t position = 0; position < entry.word.size();) {
    const int character = next_character(entry.word, position);
    const auto found = alphabet.index_of.find(character);
    if (found == alphabet.index_of.end()) {
      cut();
      continue;
    }
    if (const UScriptCode script = script_of(character); script != USCRIPT_INHERITED) {
      if (current != USCRIPT_INHERITED && current != script) cut();
      current = script;
    }
    pieces.push_back(found->second);
  }
  cut();
}

std::string sentencepiece_model(const std::vector<std::string>& pieces) {
  using Model = stored::SentencePieceModel;
  Model model;
  const auto add = [&](const std::string& text, Model::Piece::Type type) {
    Model::Piece& piece = *model.add_pieces();
    piece.set_piece(text);
    piece.set_type(type);
    piece.set_score(static_cast<float>(-model.pieces_size()));
  };
  add("<unk>", Model::Piece::UNKNOWN);
  add("</s>", Model::Piece::CONTROL);
  for (int value = 0; value < 256; ++value) add(byte_piece_name(value), Model::Piece::BYTE);
  for (const std::string& piece : pieces) add(piece, Model::Piece::NORMAL);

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
  std::vector<Segment> segments;
  for (const WordCount& entry : words) append_segments(entry, alphabet, segments);
  const std::vector<std::string> pieces = learn_merges(alphabet.characters, std::move(segments), free_pieces);
  return Vocabulary::from_sentencepiece(sentencepiece_model(pieces));
}

}  // namespace gourmet
