#pragma once

#include <google/protobuf/message_lite.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "common/ranks.h"
#include "data/formats/line_reader.h"
#include "data/inputs.h"

namespace gourmet {

/// Calls `work`, whose parallel loops then share this many threads; 0 means one for each core.
void with_threads(int threads, const std::function<void()>& work);

/// This rank's pairs, when they are dealt by size.
std::vector<PairInput> share_of(const std::vector<PairInput>& pairs, const Ranks& ranks);

/// Leaves every rank with the maps of all.
void merge_on_all_ranks(google::protobuf::MessageLite& message, const Ranks& ranks);

/// Calls `read` with the index of each pair, in parallel, and shows progress through the files of the given splits.
void read_pairs_in_parallel(const std::string& label, const std::vector<PairInput>& pairs,
                            const std::vector<Split>& splits,
                            const std::function<void(size_t, const ReadObserver&)>& read);

struct BatchSteps {
  /// Runs in parallel with other batches.
  std::function<void()> transform;
  /// Runs for one batch at a time, in the order of reading.
  std::function<void()> finish;
};

/// Takes batches from `read` until it gives none, with a bounded number under way.
void run_in_order(const std::function<std::optional<BatchSteps>()>& read);

/// The calling thread's number, below thread_count().
int thread_index();
int thread_count();

}  // namespace gourmet
