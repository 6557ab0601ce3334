#include "data/parallel.h"

#include <tbb/parallel_for.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "common/progress.h"

namespace gourmet {

void with_threads(int threads, const std::function<void()>& work) {
  const int cores = thread_count();
  tbb::task_arena(threads == 0 ? cores : std::min(threads, cores)).execute(work);
}

std::vector<PairInput> share_of(const std::vector<PairInput>& pairs, const Ranks& ranks) {
  std::multimap<int64_t, const PairInput*, std::greater<>> largest_first;
  for (const PairInput& pair : pairs) {
    largest_first.emplace(pair.bytes(Split::train) + pair.bytes(Split::dev) + pair.bytes(Split::test), &pair);
  }
  std::vector<int64_t> loads(ranks.size());
  std::vector<PairInput> own;
  for (const auto& [bytes, pair] : largest_first) {
    const auto lightest = std::ranges::min_element(loads);
    *lightest += bytes;
    if (lightest - loads.begin() == ranks.rank()) own.push_back(*pair);
  }
  return own;
}

void merge_on_all_ranks(google::protobuf::MessageLite& message, const Ranks& ranks) {
  if (ranks.size() == 1) return;
  bool whole = true;
  for (const std::string& bytes : ranks.gather(ranks.leads() ? "" : message.SerializeAsString()))
    whole &= message.MergeFromString(bytes);
  whole &= message.ParseFromString(ranks.broadcast(ranks.leads() ? message.SerializeAsString() : ""));
  if (!whole) throw std::logic_error("a message between ranks is damaged");
}

void read_pairs_in_parallel(const std::string& label, const std::vector<PairInput>& pairs,
                            const std::vector<Split>& splits,
                            const std::function<void(size_t, const ReadObserver&)>& read) {
  int64_t total = 0;
  for (const PairInput& pair : pairs) {
    for (const Split split : splits) total += pair.bytes(split);
  }
  Progress progress(label, total);
  std::mutex mutex;
  int64_t done = 0;
  const ReadObserver observer = [&](int64_t bytes) {
    const std::scoped_lock lock(mutex);
    progress.update(done += bytes);
  };
  // Isolation keeps a thread that waits within one pair from opening another, so there is at most one pair a thread.
  tbb::parallel_for(
      size_t{0}, pairs.size(), [&](size_t pair) { tbb::this_task_arena::isolate([&] { read(pair, observer); }); },
      tbb::simple_partitioner());
}

void run_in_order(const std::function<std::optional<BatchSteps>()>& read) {
  constexpr int kMostBatchesInFlight = 32;
  const auto take = [&](tbb::flow_control& flow) {
    std::optional<BatchSteps> batch = read();
    if (!batch) flow.stop();
    return std::move(batch).value_or(BatchSteps{});
  };
  const auto transform = [](BatchSteps batch) {
    batch.transform();
    return batch;
  };
  const auto finish = [](const BatchSteps& batch) { batch.finish(); };
  tbb::parallel_pipeline(std::min(2 * thread_count(), kMostBatchesInFlight),
                         tbb::make_filter<void, BatchSteps>(tbb::filter_mode::serial_in_order, take) &
                             tbb::make_filter<BatchSteps, BatchSteps>(tbb::filter_mode::parallel, transform) &
                             tbb::make_filter<BatchSteps, void>(tbb::filter_mode::serial_in_order, finish));
}

int thread_index() { return tbb::this_task_arena::current_thread_index(); }

int thread_count() { return tbb::this_task_arena::max_concurrency(); }

}  // namespace gourmet
