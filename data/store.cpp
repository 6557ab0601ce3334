#include "data/store.h"

#include <bit>

#include "common/errors.h"
#include "common/hdf5.h"

namespace gourmet::store {
namespace {

static_assert(std::endian::native == std::endian::little, "corpora are mapped as little-endian");

/// Times would make the same text give different files.
struct NoTimes {
  static void apply(hid_t properties) { H5Pset_obj_track_times(properties, false); }
};

template <class Properties>
Properties without_times() {
  Properties properties;
  properties.add(NoTimes{});
  return properties;
}

template <class Stored, class Value>
void write_dataset(HighFive::Group& block, const std::string& name, const std::vector<Value>& values) {
  const std::vector<Stored> stored(values.begin(), values.end());
  block.createDataSet<Stored>(name, HighFive::DataSpace(stored.size()), without_times<HighFive::DataSetCreateProps>())
      .write_raw(stored.data());
}

template <class Value>
std::string checksum_of(const std::vector<Value>& values) {
  return checksum({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Value)});
}

std::string block_name(Split split, int64_t block) { return fmt::format("/{}/{}", split_name(split), block); }

/// Empty unless the dataset is contiguous and lies within the file.
std::string_view bytes_of(const HighFive::DataSet& dataset, std::string_view file) {
  return file.substr(std::min<size_t>(H5Dget_offset(dataset.getId()), file.size()), dataset.getStorageSize());
}

}  // namespace

void create(const fs::path& file) {
  with_hdf5(file, Hdf5Mode::create, [](HighFive::File&) {});
}

SplitWriter::SplitWriter(fs::path file, Split split, int pieces)
    : file_(std::move(file)), split_(split), pieces_(pieces) {}

void SplitWriter::add(std::span<const std::span<const Token>> sides) {
  for (const auto sentence : sides) {
    tokens_.insert(tokens_.end(), sentence.begin(), sentence.end());
    offsets_.push_back(tokens_.size());
  }
  if (offsets_.size() - 1 == sides.size() * kBlockSize) write_block();
}

std::string SplitWriter::finish() {
  if (offsets_.size() > 1) write_block();
  return checksum_;
}

void SplitWriter::write_block() {
  checksum_ = checksum(checksum_ + checksum_of(tokens_) + checksum_of(offsets_));
  with_hdf5(file_, Hdf5Mode::append, [&](HighFive::File& file) {
    const auto group_properties = without_times<HighFive::GroupCreateProps>();
    if (blocks_ == 0) file.createGroup(std::string(split_name(split_)), group_properties);
    HighFive::Group block = file.createGroup(block_name(split_, blocks_), group_properties);
    write_dataset<uint32_t>(block, "offsets", offsets_);
    if (pieces_ <= 1 << 16) {
      write_dataset<uint16_t>(block, "tokens", tokens_);
    } else {
      write_dataset<uint32_t>(block, "tokens", tokens_);
    }
  });
  ++blocks_;
  tokens_.clear();
  offsets_.resize(1);
}

PerSplit<std::vector<Block>> find_blocks(const fs::path& file, std::string_view bytes, const PerSplit<int64_t>& sizes,
                                         int block_size, int sides) {
  PerSplit<std::vector<Block>> blocks;
  with_hdf5(file, Hdf5Mode::read, [&](const HighFive::File& content) {
    for (const Split split : kSplits) {
      for (int64_t first = 0; first < sizes[split]; first += block_size) {
        const std::string name = block_name(split, first / block_size);
        const HighFive::DataSet tokens = content.getDataSet(name + "/tokens");
        const Block block{bytes_of(tokens, bytes), bytes_of(content.getDataSet(name + "/offsets"), bytes),
                          tokens.getDataType().getSize()};
        const size_t pairs = std::min<int64_t>(block_size, sizes[split] - first);
        if (block.offsets.size() != (sides * pairs + 1) * sizeof(uint32_t) || block.tokens.empty() ||
            (block.token_bytes != sizeof(uint16_t) && block.token_bytes != sizeof(uint32_t))) {
          throw UserError("{} does not match the manifest at {}; copy or prepare the corpus again", file, name);
        }
        blocks[split].push_back(block);
      }
    }
  });
  return blocks;
}

}  // namespace gourmet::store
