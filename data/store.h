#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "common/files.h"
#include "data/split.h"
#include "data/vocabulary.h"

/// The HDF5 file of one language pair. A split is a row of blocks, /SPLIT/0, /SPLIT/1 and so on, with two datasets
/// each:
///   tokens:  [tokens], uint16 or uint32: pair after pair, the first language's sentence before the second's.
///   offsets: [2 * pairs + 1], uint32: where each sentence begins in `tokens`, and where the last one ends.
/// Monolingual text has one sentence in place of a pair.
/// Datasets are contiguous, so that readers map them and the two sides of a pair share a page.
namespace gourmet::store {

/// Sentence pairs in a full block.
inline constexpr int kBlockSize = 1 << 16;

/// Makes a file with no splits.
void create(const fs::path& file);

/// Adds one split to a file, a block at a time.
class SplitWriter {
 public:
  SplitWriter(fs::path file, Split split, int pieces);

  /// The two sides of a pair, or one sentence of monolingual text.
  void add(std::span<const std::span<const Token>> sides);
  /// Writes the last block, and returns a checksum of all the sentences.
  std::string finish();

 private:
  void write_block();

  fs::path file_;
  Split split_;
  int pieces_;
  int64_t blocks_ = 0;
  Tokens tokens_;
  std::vector<uint32_t> offsets_{0};
  std::string checksum_;
};

/// A mapped block. HDF5 does not align datasets, so they are read as bytes.
struct Block {
  std::string_view tokens;
  std::string_view offsets;
  size_t token_bytes;
};

/// Finds the blocks of splits with `sizes` sentence pairs in the mapped `bytes` of the file.
PerSplit<std::vector<Block>> find_blocks(const fs::path& file, std::string_view bytes, const PerSplit<int64_t>& sizes,
                                         int block_size, int sides = 2);

}  // namespace gourmet::store
