#include "languages/words/piece_vectors.h"

#include <ATen/ops/linalg_eigh.h>

#include <set>

#include "common/errors.h"
#include "languages/words/word_pairs.h"

namespace gourmet {

int64_t take_word_vectors(const Transformer& model, const std::vector<std::string>& files) {
  const Vocabulary& vocabulary = model.vocabulary();
  NamedVectors pieces;
  std::vector<LexiconEntry> words;
  std::set<std::string, std::less<>> wanted;
  for (Token piece = 0; piece < vocabulary.pieces(); ++piece) {
    const std::string& spelling = pieces.names.emplace_back(vocabulary.spelling(piece));
    if (vocabulary.is_blank(piece) || !spelling.starts_with(' ')) continue;
    words.push_back({spelling, spelling.substr(1)});
    wanted.insert({spelling.substr(1), split_words(spelling).at(0).folded});
  }

  Tensor sums;
  for (const std::string& file : files) {
    const NamedVectors vectors =
        read_word2vec(file, SIZE_MAX, [&](std::string_view name) { return wanted.contains(name); });
    if (!sums.defined()) sums = vectors.values.new_zeros({vocabulary.pieces(), vectors.values.size(1)});
    if (sums.size(1) != vectors.values.size(1))
      throw UserError("{} and {} differ in their dimensions; give vectors that are aligned with each other", files[0],
                      file);
    const WordPairs pairs = WordPairs::listed(pieces, vectors, words);
    sums.index_add_(0, upload(pairs.from, at::kCPU),
                    unit_rows(vectors.values).index_select(0, upload(pairs.to, at::kCPU)));
  }
  const Tensor found = sums.ne(0).any(1).nonzero().flatten();
  if (found.numel() < 2) throw UserError("{} has no vectors for the corpus's words; check its language", files[0]);
  Tensor rows = standardized(sums.index_select(0, found));
  const int64_t width = model.config().width();
  if (rows.size(1) > width) rows = unit_rows(rows.mm(std::get<1>(at::linalg_eigh(rows.t().mm(rows))).slice(1, -width)));
  rows = at::cat({rows, rows.new_zeros({rows.size(0), width - rows.size(1)})}, 1);
  for (const Parameter* table : {model.layers().encoder.embedding, model.layers().decoder.embedding})
    table->value.index_copy_(0, found.to(model.device()), rows.to(table->value.options()));
  return found.numel();
}

}  // namespace gourmet
