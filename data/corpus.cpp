#include "data/corpus.h"

#include <algorithm>
#include <cstring>
#include <deque>

#include "data/manifest.h"
#include "data/store.h"

namespace gourmet {
namespace {

template <class Stored>
Stored load(std::string_view bytes, size_t index) {
  Stored value;
  std::memcpy(&value, bytes.data() + index * sizeof(Stored), sizeof(Stored));
  return value;
}

std::pair<Language, Language> target_then_source(const Direction& direction) {
  return {direction.target(), direction.source()};
}

}  // namespace

/// Opening a corpus does not read its sentences, so each is checked for damage as it is read.
class Bitext {
 public:
  fs::path file;
  std::array<Language, 2> languages;
  int64_t size;
  int block_size;
  int sides;
  bool synthetic;
  uint32_t pieces;
  std::vector<store::Block> blocks;

  int length(int64_t sentence, int side) const { return static_cast<int>(locate(sentence, side).length); }

  void prefetch_lengths(int64_t sentence) const {
    __builtin_prefetch(blocks[sentence / block_size].offsets.data() +
                       sides * (sentence % block_size) * sizeof(uint32_t));
  }

  Tokens tokens(int64_t sentence, int side) const {
    const auto [block, begin, length] = locate(sentence, side);
    Tokens tokens(length);
    for (size_t i = 0; i < length; ++i) {
      const uint32_t token = block.token_bytes == sizeof(uint16_t) ? load<uint16_t>(block.tokens, begin + i)
                                                                   : load<uint32_t>(block.tokens, begin + i);
      if (token >= pieces) refuse_damaged(file, "has a token outside the vocabulary");
      tokens[i] = static_cast<Token>(token);
    }
    return tokens;
  }

 private:
  struct Location {
    const store::Block& block;
    size_t begin;
    size_t length;
  };

  Location locate(int64_t sentence, int side) const {
    const store::Block& block = blocks[sentence / block_size];
    const size_t index = sides * (sentence % block_size) + (side & (sides - 1));
    const size_t begin = load<uint32_t>(block.offsets, index);
    const size_t end = load<uint32_t>(block.offsets, index + 1);
    if (begin >= end || end * block.token_bytes > block.tokens.size()) refuse_damaged(file, "has a wrong offset");
    return {block, begin, end - begin};
  }
};

Direction::Direction(const Bitext& bitext, bool reversed) : bitext_(&bitext), reversed_(reversed) {}

Language Direction::source() const { return bitext_->languages[reversed_]; }
Language Direction::target() const { return bitext_->languages[!reversed_]; }
bool Direction::is_synthetic() const { return bitext_->synthetic; }

std::string Direction::label() const { return is_synthetic() ? bitext_->file.filename().string() : ""; }

int64_t Direction::size() const { return bitext_->size; }
int Direction::source_length(int64_t sentence) const { return bitext_->length(sentence, reversed_); }
int Direction::target_length(int64_t sentence) const { return bitext_->length(sentence, !reversed_); }
void Direction::prefetch_lengths(int64_t sentence) const { bitext_->prefetch_lengths(sentence); }
Tokens Direction::source_tokens(int64_t sentence) const { return bitext_->tokens(sentence, reversed_); }
Tokens Direction::target_tokens(int64_t sentence) const { return bitext_->tokens(sentence, !reversed_); }

struct Corpus::State {
  fs::path folder;
  stored::CorpusManifest manifest;
  Vocabulary vocabulary;
  // Deques, because views point into their elements.
  std::deque<MappedFile> files;
  std::deque<Bitext> bitexts;
  PerSplit<std::vector<Direction>> directions;
  PerSplit<std::vector<Direction>> monolingual;
  std::vector<Direction> synthetic;
  std::vector<Direction> training_texts;
  int64_t training_tokens = 0;

  void map_pair(const stored::CorpusPair& pair) {
    PerSplit<int64_t> sizes;
    for (const Split split : kSplits) sizes[split] = split_of(pair, split).size();
    const int sides = pair.languages_size();
    if (sides == 2 && !pair.synthetic()) training_tokens += split_of(pair, Split::train).tokens();
    const fs::path path = folder / pair.file().name();
    const auto blocks = store::find_blocks(path, files.emplace_back(path).bytes(), sizes, manifest.block_size(), sides);
    for (const Split split : kSplits) {
      if (blocks[split].empty()) continue;
      bitexts.push_back(
          {.file = path,
           .languages = {vocabulary.language(pair.languages(0)), vocabulary.language(pair.languages(sides - 1))},
           .size = sizes[split],
           .block_size = manifest.block_size(),
           .sides = sides,
           .synthetic = pair.synthetic(),
           .pieces = static_cast<uint32_t>(vocabulary.pieces()),
           .blocks = blocks[split]});
      if (pair.synthetic()) {
        synthetic.emplace_back(bitexts.back(), false);
        continue;
      }
      (sides == 2 ? directions : monolingual)[split].emplace_back(bitexts.back(), false);
      if (sides == 2) directions[split].emplace_back(bitexts.back(), true);
    }
  }
};

Corpus::Corpus(const fs::path& folder) : state_(std::make_unique<State>()) {
  state_->folder = folder;
  state_->manifest = read_manifest(folder);
  verify_file(folder, state_->manifest.vocabulary());
  state_->vocabulary = Vocabulary::parse(read_file(folder / state_->manifest.vocabulary().name()));
  for (const stored::CorpusPair& pair : state_->manifest.pairs()) state_->map_pair(pair);
  for (auto& directions : state_->directions.values) std::ranges::sort(directions, {}, target_then_source);
  state_->training_texts = directions(Split::train);
  std::ranges::copy(monolingual(Split::train), std::back_inserter(state_->training_texts));
  std::ranges::copy(state_->synthetic, std::back_inserter(state_->training_texts));
}

Corpus::~Corpus() = default;

const fs::path& Corpus::folder() const { return state_->folder; }

const Vocabulary& Corpus::vocabulary() const { return state_->vocabulary; }

const std::string& Corpus::fingerprint() const { return state_->manifest.fingerprint(); }

const std::vector<Direction>& Corpus::directions(Split split) const { return state_->directions[split]; }

const std::vector<Direction>& Corpus::monolingual(Split split) const { return state_->monolingual[split]; }

const std::vector<Direction>& Corpus::training_texts() const { return state_->training_texts; }

bool Corpus::supervised(Language source, Language target) const {
  return std::ranges::binary_search(directions(Split::train), std::pair(target, source), {}, target_then_source);
}

int64_t Corpus::training_tokens() const { return state_->training_tokens; }

int Corpus::max_length() const { return state_->manifest.max_length(); }

void Corpus::verify(int first, int stride) const {
  const std::vector<stored::CorpusFile> files = files_of(state_->manifest);
  for (size_t i = first; i < files.size(); i += stride) verify_file(state_->folder, files[i]);
}

}  // namespace gourmet
