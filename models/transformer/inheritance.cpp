#include "models/transformer/inheritance.h"

#include <ATen/ops/unique_consecutive.h>

#include <algorithm>

namespace gourmet {
namespace {

/// Rows of the child, each with a row of the parent. A child's row may come several times running.
struct RowPairs {
  std::vector<int64_t> child;
  std::vector<int64_t> parent;

  void add(int64_t to, int64_t from) {
    child.push_back(to);
    parent.push_back(from);
  }
};

RowPairs matching_pieces(const Vocabulary& child, const Vocabulary& parent) {
  const bool same = child.pieces_digest() == parent.pieces_digest();
  std::map<std::string, Token> by_name;
  for (Token piece = 0; !same && piece < parent.pieces(); ++piece) by_name[parent.name(piece)] = piece;
  RowPairs rows;
  for (Token piece = 0; piece < child.pieces(); ++piece) {
    if (const auto found = by_name.find(child.name(piece)); same || found != by_name.end()) {
      rows.add(piece, same ? piece : found->second);
      continue;
    }
    const std::string& text = child.spelling(piece);
    const Tokens parts = text.starts_with(' ') ? parent.encode(text) : parent.encode_joined(text);
    // Bytes tell nothing of a new script, and their means would make all its pieces alike.
    const auto is_byte = [&](Token part) { return parent.find(parent.spelling(part)) != part; };
    if (std::ranges::any_of(parts, is_byte)) continue;
    for (const Token part : parts) rows.add(piece, part);
  }
  return rows;
}

RowPairs matching_languages(const Vocabulary& child, const Vocabulary& parent, const Relatives& relatives) {
  RowPairs rows;
  for (int64_t row = 0; const std::string& code : child.languages()) {
    const auto relative = relatives.find(code);
    if (const auto old = parent.find_language(relative != relatives.end() ? relative->second : code))
      rows.add(row, *old);
    ++row;
  }
  return rows;
}

/// Each row that is named becomes the mean of its parent rows.
void copy_rows(const Tensor& to, const Tensor& from, const RowPairs& rows) {
  if (rows.child.empty()) return;
  const Tensor old = from.to(at::kCPU, at::kFloat).view({from.size(0), -1});
  const auto [places, groups, counts] = at::unique_consecutive(upload(rows.child, at::kCPU), true, true);
  const Tensor sums = at::zeros({places.size(0), old.size(1)})
                          .index_add_(0, groups, old.index_select(0, upload(rows.parent, at::kCPU)));
  to.view({to.size(0), -1}).index_copy_(0, places.to(to.device()), sums.div_(counts.unsqueeze(1)).to(to.options()));
}

}  // namespace

bool has_written(const Transformer& model, Language language) {
  const Parameter& gain = *model.layers().decoder.layers.back().feed_forward.norm.gain;
  const Parameter& bias = *model.layers().decoder.layers.back().feed_forward.norm.bias;
  return gain.first_language_row < 0 || bias.value[language].ne(0).any().item<bool>();
}

Relatives nearest_relatives(const Transformer& parent, const Vocabulary& child) {
  const Vocabulary& old = parent.vocabulary();
  if (old.is_imported()) return {};
  std::vector<Language> written;
  for (Language language = 0; language < std::ssize(old.languages()); ++language) {
    if (has_written(parent, language)) written.push_back(language);
  }
  Relatives relatives;
  for (Language language = 0; language < std::ssize(child.languages()) && !written.empty(); ++language) {
    const std::string& code = child.languages()[language];
    if (std::ranges::contains(written, old.find_language(code))) continue;
    std::vector<bool> is_own(old.pieces());
    for (const Token piece : child.language_pieces(language)) {
      if (const std::optional<Token> same = old.find(child.spelling(piece))) is_own[*same] = true;
    }
    // Dice's coefficient.
    const auto likeness = [&](Language other) {
      const std::span<const Token> pieces = old.language_pieces(other);
      return static_cast<double>(std::ranges::count_if(pieces, [&](Token piece) { return is_own[piece]; })) /
             static_cast<double>(pieces.size() + child.language_pieces(language).size());
    };
    relatives[code] = old.languages()[std::ranges::max(written, {}, likeness)];
  }
  return relatives;
}

void inherit(const Transformer& child, std::span<const Parameter* const> parameters, const Transformer& parent,
             const Relatives& relatives, bool encoder_as_decoder) {
  const RowPairs pieces = matching_pieces(child.vocabulary(), parent.vocabulary());
  const RowPairs languages = matching_languages(child.vocabulary(), parent.vocabulary(), relatives);
  const Layers& layers = child.layers();
  for (const Parameter* to : parameters) {
    const bool by_piece = to == layers.encoder.embedding || to == layers.decoder.embedding || to == layers.output_bias;
    const Parameter* from =
        to->name == "target_embedding" ? parent.layers().decoder.embedding : parent.parameters().find(to->name);
    if (encoder_as_decoder && to->name.starts_with("decoder.")) {
      if (const Parameter* twin = parent.parameters().find("en" + to->name.substr(2))) from = twin;
    }
    if (from == nullptr) continue;
    if (by_piece) {
      copy_rows(to->value, from->value, pieces);
    } else if (from->first_language_row < 0) {
      to->value.copy_(from->value);
    }
    if (to->first_language_row < 0 || from->first_language_row < 0) continue;
    // A language that the parent has never written may well have been its source.
    RowPairs rows = languages;
    for (size_t i = 0; to == layers.source_factor && i < rows.child.size(); ++i) {
      const auto own = parent.vocabulary().find_language(child.vocabulary().languages()[rows.child[i]]);
      if (own && from->value[*own].ne(0).any().item<bool>()) rows.parent[i] = *own;
    }
    copy_rows(to->value.slice(0, to->first_language_row), from->value.slice(0, from->first_language_row), rows);
  }
}

}  // namespace gourmet
