#include "data/pair_jobs.h"

#include <mutex>
#include <set>

#include "common/log.h"
#include "common/messages.h"
#include "data/manifest.h"
#include "data/pair_encoding.h"
#include "data/parallel.h"

namespace gourmet {
namespace {

using preparing::FinishedPair;

const std::vector<Split> kEverySplit(kSplits.begin(), kSplits.end());

std::string text_checksum(const PairInput& pair, const ReadObserver& observer) {
  std::string parts = pair.name();
  for (const Transliteration& how : pair.transliterations) parts += ' ' + how.icu_name();
  for (const Split split : kSplits) {
    parts += split_name(split);
    for (const FilePair& files : pair.files[split]) {
      for (int side = 0; side < pair.sides(); ++side) parts += file_checksum(files[side].path) + files[side].encoding;
    }
    observer(pair.bytes(split));
  }
  return checksum(parts);
}

FinishedPair describe(const EncodedPair& encoded, const std::array<PieceCounts, 2>& counts, const fs::path& file) {
  FinishedPair pair;
  stored::CorpusPair& entry = *pair.mutable_entry();
  *entry.mutable_file() = seal_file(file);
  for (const int side : {0, 1}) {
    if (!encoded.report.languages[side].empty()) entry.add_languages(encoded.report.languages[side]);
    pair.add_sides()->mutable_pieces()->Assign(counts[side].begin(), counts[side].end());
  }
  for (const Split split : kSplits) {
    const SplitReport& report = encoded.report.splits[split];
    for (const int side : {0, 1}) pair.mutable_sides(side)->add_tokens(report.tokens[side]);
    for (size_t cause = 0; cause < kCauseNames.size(); ++cause) {
      FinishedPair::Dropped& dropped = *pair.add_dropped();
      dropped.set_count(report.dropped.counts.at(cause));
      for (const std::string& example : report.dropped.examples.at(cause)) dropped.add_examples(example);
    }
    if (report.kept == 0) continue;
    stored::CorpusSplit& kept = *entry.add_splits();
    kept.set_name(split_name(split));
    kept.set_size(report.kept);
    kept.set_tokens(report.tokens[0] + report.tokens[1]);
    kept.set_checksum(encoded.checksums[split]);
  }
  pair.mutable_warnings()->Assign(encoded.warnings.begin(), encoded.warnings.end());
  return pair;
}

std::optional<FinishedPair> earlier_result(const Workspace& workspace, const std::string& name,
                                           const std::string& recipe) {
  FinishedPair pair;
  const fs::path record = workspace.done() / name;
  if (!fs::exists(record) || !pair.ParseFromString(read_file(record)) || pair.recipe() != recipe) return std::nullopt;
  const fs::path file = workspace.corpus() / pair.entry().file().name();
  if (!fs::exists(file) || file_checksum(file) != pair.entry().file().checksum()) return std::nullopt;
  return pair;
}

void remove_all_but(const fs::path& folder, const std::vector<FinishedPair>& pairs) {
  std::set<fs::path> others(fs::directory_iterator(folder), {});
  for (const FinishedPair& pair : pairs) others.erase(folder / pair.entry().file().name());
  for (const fs::path& path : others) fs::remove(path);
}

}  // namespace

std::vector<std::string> text_checksums(const std::vector<PairInput>& pairs, const Ranks& ranks) {
  preparing::Checksums found;
  ranks.together([&] {
    const std::vector<PairInput> own = share_of(pairs, ranks);
    std::mutex mutex;
    read_pairs_in_parallel("reading", own, kEverySplit, [&](size_t i, const ReadObserver& observer) {
      const std::string sum = text_checksum(own[i], observer);
      const std::scoped_lock lock(mutex);
      (*found.mutable_of_pairs())[own[i].name()] = sum;
    });
  });
  merge_on_all_ranks(found, ranks);
  std::vector<std::string> sums;
  ranks.together([&] {
    for (const PairInput& pair : pairs) {
      const auto sum = found.of_pairs().find(pair.name());
      if (sum != found.of_pairs().end()) sums.push_back(sum->second);
    }
    if (sums.size() != pairs.size() || sums.size() != found.of_pairs().size()) {
      throw UserError("the ranks find different files; put the text on a file system that all of them share");
    }
  });
  return sums;
}

std::vector<FinishedPair> encode_pairs(const std::vector<PairInput>& pairs, const std::vector<std::string>& checksums,
                                       const Vocabulary& vocabulary, const Screening& screening,
                                       const Workspace& workspace, const Ranks& ranks) {
  std::map<std::string, std::string> recipes;
  const std::string settings = fmt::format(" {} {}", vocabulary.pieces_digest(), screening.digest());
  for (size_t i = 0; i < pairs.size(); ++i) recipes[pairs[i].name()] = checksums[i] + settings;

  std::vector<FinishedPair> finished;
  std::string is_finished(pairs.size(), 0);
  ranks.together([&] {
    if (!ranks.leads()) return;
    for (size_t i = 0; i < pairs.size(); ++i) {
      const std::string name = pairs[i].name();
      if (std::optional<FinishedPair> pair = earlier_result(workspace, name, recipes[name])) {
        finished.push_back(*std::move(pair));
        is_finished[i] = 1;
      }
    }
    remove_all_but(workspace.corpus(), finished);
    if (!finished.empty()) log::info("an earlier attempt has encoded {} of {} pairs", finished.size(), pairs.size());
  });
  is_finished = ranks.broadcast(is_finished);
  std::vector<PairInput> left;
  for (size_t i = 0; i < pairs.size(); ++i) {
    if (is_finished[i] == 0) left.push_back(pairs[i]);
  }

  preparing::FinishedPairs made;
  ranks.together([&] {
    const std::vector<PairInput> own = share_of(left, ranks);
    for (size_t i = 0; i < own.size(); ++i) made.add_pairs();
    PairEncoder encoder(vocabulary, screening);
    read_pairs_in_parallel("encoding", own, kEverySplit, [&](size_t i, const ReadObserver& observer) {
      const std::string name = own[i].name();
      const fs::path file = workspace.corpus() / fmt::format("{}{}", name, kPairFileEnding);
      std::array<PieceCounts, 2> counts;
      const EncodedPair encoded = encoder.encode(own[i], file, observer, counts);
      FinishedPair& pair = *made.mutable_pairs(static_cast<int>(i)) = describe(encoded, counts, file);
      pair.set_recipe(recipes.at(name));
      write_file_atomically(workspace.done() / name, pair.SerializeAsString());
    });
  });
  // Not through the records: NFS may hide another host's new file for a while.
  for (const std::string& bytes : ranks.gather(made.SerializeAsString())) {
    made = parsed<preparing::FinishedPairs>(bytes);
    std::ranges::move(*made.mutable_pairs(), std::back_inserter(finished));
  }
  return finished;
}

PairReport report_of(const FinishedPair& pair) {
  PairReport report{languages_of(pair.entry())};
  auto dropped = pair.dropped().begin();
  for (const Split split : kSplits) {
    const auto index = static_cast<int>(split);
    SplitReport& own = report.splits[split] = {.kept = split_of(pair.entry(), split).size(),
                                               .tokens = {pair.sides(0).tokens(index), pair.sides(1).tokens(index)}};
    for (size_t cause = 0; cause < kCauseNames.size(); ++cause, ++dropped) {
      own.dropped.counts.at(cause) = dropped->count();
      own.dropped.examples.at(cause).assign(dropped->examples().begin(), dropped->examples().end());
    }
  }
  return report;
}

}  // namespace gourmet
