#include "sharding/checkpoint_shard.h"

#include <array>
#include <map>

#include "common/errors.h"
#include "common/hdf5.h"

namespace gourmet {
namespace {

constexpr const char* kVocabularyDataset = "vocabulary";

std::string dataset_name(const StateSlice& slice) {
  constexpr std::array kSlots{"weights", "momentum", "variance", "average"};
  return fmt::format("{}/{}", kSlots.at(static_cast<size_t>(slice.slot)), slice.parameter);
}

/// Where a stored slice and a wanted one meet.
struct Overlap {
  const StateSlice* wanted;
  int64_t in_stored;
  int64_t in_wanted;
  int64_t size;
};

void read_overlap(const HighFive::File& file, const Overlap& overlap) {
  const Tensor target = overlap.wanted->values.narrow(0, overlap.in_wanted, overlap.size);
  const bool direct = target.is_cpu() && target.scalar_type() == at::kFloat;
  const Tensor host = direct ? target : at::empty({overlap.size}, at::kFloat);
  file.getDataSet(dataset_name(*overlap.wanted))
      .select({static_cast<size_t>(overlap.in_stored)}, {static_cast<size_t>(overlap.size)})
      .read_raw(host.data_ptr<float>());
  if (!direct) target.copy_(host);
}

}  // namespace

ShardEntry write_shard(const fs::path& folder, int rank, std::span<const StateSlice> slices,
                       std::string_view vocabulary) {
  ShardEntry entry;
  entry.set_file(fmt::format("rank-{}.h5", rank));
  const fs::path path = folder / entry.file();
  with_hdf5(path, Hdf5Mode::create, [&](HighFive::File& file) {
    for (const StateSlice& slice : slices) {
      file.createDataSet<float>(dataset_name(slice), HighFive::DataSpace{static_cast<size_t>(slice.values.numel())})
          .write_raw(slice.values.data_ptr<float>());
      if (slice.slot != Slot::weights) continue;
      ShardEntry::Slice& listed = *entry.add_slices();
      listed.set_parameter(slice.parameter);
      listed.set_begin(slice.begin);
      listed.set_size(slice.values.numel());
    }
    if (rank == 0) {
      file.createDataSet<uint8_t>(kVocabularyDataset, HighFive::DataSpace{vocabulary.size()})
          .write_raw(reinterpret_cast<const uint8_t*>(vocabulary.data()));
    }
  });
  sync_to_disk(path);
  entry.set_bytes(static_cast<int64_t>(fs::file_size(path)));
  entry.set_checksum(file_checksum(path));
  return entry;
}

void read_slices(const fs::path& folder, const CheckpointManifest& manifest, std::span<const StateSlice> slices) {
  std::multimap<std::string_view, const StateSlice*> by_parameter;
  int64_t missing = 0;
  for (const StateSlice& slice : slices) {
    by_parameter.emplace(slice.parameter, &slice);
    missing += slice.values.numel();
  }
  for (const ShardEntry& shard : manifest.shards()) {
    std::vector<Overlap> overlaps;
    for (const ShardEntry::Slice& stored : shard.slices()) {
      for (auto [next, end] = by_parameter.equal_range(stored.parameter()); next != end; ++next) {
        const StateSlice& wanted = *next->second;
        const int64_t first = std::max(stored.begin(), wanted.begin);
        const int64_t size = std::min(stored.begin() + stored.size(), wanted.begin + wanted.values.numel()) - first;
        if (size <= 0) continue;
        overlaps.push_back({&wanted, first - stored.begin(), first - wanted.begin, size});
        missing -= size;
      }
    }
    if (overlaps.empty()) continue;
    with_hdf5(folder / shard.file(), Hdf5Mode::read, [&](const HighFive::File& file) {
      for (const Overlap& overlap : overlaps) read_overlap(file, overlap);
    });
  }
  if (missing != 0) throw UserError("{} lacks {} of the model's values; it belongs to another model", folder, missing);
}

std::string read_vocabulary(const fs::path& folder, const CheckpointManifest& manifest) {
  std::string bytes;
  with_hdf5(folder / manifest.shards(0).file(), Hdf5Mode::read, [&](const HighFive::File& file) {
    const HighFive::DataSet dataset = file.getDataSet(kVocabularyDataset);
    bytes.resize(dataset.getElementCount());
    dataset.read_raw(reinterpret_cast<uint8_t*>(bytes.data()));
  });
  return bytes;
}

}  // namespace gourmet
