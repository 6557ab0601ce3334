#include "worker/learner.h"

#include "common/log.h"
#include "models/device_memory.h"

namespace gourmet {
namespace {

/// A CPU nears full speed at a few hundred rows for each thread; beyond that, rows are taken while they cost little
/// memory.
int64_t cpu_micro_batch_tokens(const ModelConfig& model) {
  constexpr int64_t kCheapBytes = 128 << 20;
  const int64_t layers = std::max(model.encoder_layers(), model.decoder_layers());
  const int64_t bytes_per_row = layers * (11 * model.width() + model.feed_forward()) * int64_t{sizeof(float)};
  const int64_t threads = std::min(compute_threads(), 16);
  return std::max({kCheapBytes / bytes_per_row, int64_t{1024}, 384 * (threads + 1)});
}

/// docs/scaling.md has the model behind the threshold.
bool uses_all_reduce(const TrainConfig& config, int ranks) {
  constexpr int kMostRanksForOwners = 16;
  if (config.exchange() == TrainConfig::EXCHANGE_AUTO) return ranks > kMostRanksForOwners;
  return config.exchange() == TrainConfig::EXCHANGE_ALL_REDUCE;
}

}  // namespace

Learner::Learner(const World& world, const TrainConfig& config, Transformer& model)
    : world_(world),
      config_(config),
      model_(model),
      partition_(model.parameters(), world.size(), config.optimizer() == TrainConfig::OPTIMIZER_MUON),
      all_reduces_(uses_all_reduce(config, world.size())),
      buckets_(all_reduces_ ? partition_.joint_buckets() : partition_.buckets()),
      collectives_(Collectives::create_if_needed(world, model.device())),
      reducer_(model.parameters(), buckets_, world.size(), *collectives_) {
  world.together([&] {
    model.parameters().allocate_gradients();
    optimizer_.emplace(config, model.parameters(), partition_.slices(world.rank()));
  });
}

void Learner::restore(const Checkpoint& checkpoint) {
  world_.together([&] {
    std::vector<StateSlice> slices = state();
    if (!checkpoint.has_average())
      std::erase_if(slices, [](const StateSlice& slice) { return slice.slot == Slot::average; });
    read_slices(checkpoint.folder, checkpoint.manifest, slices);
    if (!checkpoint.has_average()) optimizer_->reset_average();
    optimizer_->expose(Slot::weights);
  });
  share_weights();
}

void Learner::fit_micro_batches(int longest_sentence, int64_t step_tokens) {
  constexpr int64_t kMostGpuTokens = 131072;
  model_.set_recomputes(config_.recompute());
  world_.together([&] {
    if (config_.has_micro_batch_tokens()) {
      micro_batch_tokens_ = config_.micro_batch_tokens();
    } else if (model_.device().is_cpu()) {
      micro_batch_tokens_ = cpu_micro_batch_tokens(model_.config());
    } else {
      // Sources are about as long as targets; the rest is room for those that are longer.
      micro_batch_tokens_ = std::min(3 * step_tokens / world_.size() + 1, kMostGpuTokens);
      with_enough_memory([&] { try_worst_case(longest_sentence); }, [&] { return save_memory(); });
      release_cached_memory(model_.device());
    }
  });
}

// Smaller micro-batches cost a GPU little down to some size; below it, a second forward pass costs less.
bool Learner::save_memory() {
  constexpr int64_t kFewestEfficientTokens = 4096;
  if (micro_batch_tokens_ / 2 < kFewestEfficientTokens && !config_.has_recompute() && !model_.recomputes()) {
    model_.set_recomputes(true);
    return true;
  }
  micro_batch_tokens_ /= 2;
  return micro_batch_tokens_ > 0;
}

void Learner::try_worst_case(int longest_sentence) {
  Language largest = 0;
  for (Language language = 0; language < std::ssize(model_.vocabulary().languages()); ++language) {
    if (model_.output().classes(language) > model_.output().classes(largest)) largest = language;
  }
  // A quarter more leaves room for the update, decoding and validation.
  const Tokens sentence(longest_sentence, model_.vocabulary().end_of_sentence());
  const std::vector<Example> worst(micro_batch_tokens_ * 5 / 4 / (2 * longest_sentence) + 1,
                                   Example{{sentence, largest}, sentence});
  reducer_.expect_backward(/*last=*/false);
  MicroBatch::of(model_, worst, {}, Mode::training)->losses_eagerly();
}

Learner::Work Learner::pack(ExampleGroups groups) const {
  Work work{std::move(groups)};
  for (const auto& [objective, examples] : work.groups) {
    for (const std::span<const Example> part : micro_batches(examples, micro_batch_tokens_))
      work.scored_tokens +=
          work.micro_batches.emplace_back(MicroBatch::of(model_, part, objective, Mode::training))->scored_tokens();
  }
  // Only a plain one can overlap its backward pass with the exchange.
  std::ranges::stable_partition(work.micro_batches, [](const auto& batch) { return !batch->is_plain(); });
  return work;
}

// Nothing is sent until a GPU has been handed the whole of the last pass, so one rank can start again on its own.
void Learner::start_gradients(Work work) {
  const Tensor& gradients = model_.parameters().gradients();
  const auto attempt = [&] {
    losses_.reset();
    gradients.zero_();
    sums_ = at::zeros({3}, gradients.options().dtype(at::kDouble));
    for (const std::unique_ptr<MicroBatch>& batch : work.micro_batches) {
      add_losses();
      reducer_.expect_backward(/*last=*/batch == work.micro_batches.back() && batch->is_plain());
      losses_ = batch->losses();
    }
  };
  with_enough_memory(attempt, [&] {
    if (!save_memory()) return false;
    log::warn("rank {} ran out of GPU memory; its micro-batches now have {} tokens{}", world_.rank(),
              micro_batch_tokens_, model_.recomputes() ? ", and are recomputed" : "");
    work = pack(std::move(work.groups));
    return true;
  });
  if (gradients.is_cpu()) return;
  passes_done_.emplace(gradients.device().type());
  passes_done_->record(c10::impl::VirtualGuardImpl(gradients.device().type()).getStream(gradients.device()));
  reduce_gradients();
}

void Learner::add_losses() {
  if (losses_.defined()) sums_.narrow(0, 0, 2).add_(losses_.sum(0, false, at::kDouble));
  losses_.reset();
}

void Learner::reduce_gradients() {
  reducer_.finish();
  with_enough_memory([&] { add_losses(); });
  with_enough_memory([&] { sums_.narrow(0, 2, 1).copy_(optimizer_->squared_gradient_norm()); });
}

void Learner::wait_for_passes() const {
  if (passes_done_) passes_done_->synchronize();
}

void Learner::finish_gradients(StepSums& own) {
  // A GPU has queued it already.
  if (sums_.is_cpu()) reduce_gradients();
  const std::vector<double> sums = download<double>(sums_);
  own.loss = sums[0];
  own.cross_entropy = sums[1];
  own.squared_gradient_norm = sums[2];
}

void Learner::update(double learning_rate, double gradient_scale, int64_t update) {
  optimizer_->step(learning_rate, gradient_scale, update);
  share_weights();
}

void Learner::change_weights(const std::function<void()>& change) {
  world_.together([&] {
    const Tensor before = model_.parameters().values().clone();
    change();
    optimizer_->adopt_changes(before);
  });
  // Ranks on different hardware may have computed slightly different weights.
  share_weights();
}

void Learner::freeze(const std::vector<const Parameter*>& parameters) {
  model_.parameters().freeze(parameters);
  optimizer_->follow_freezing();
}

void Learner::with_average(const std::function<void()>& use) {
  if (config_.average_steps() == 0) return use();
  optimizer_->expose(Slot::average);
  share_weights();
  use();
  optimizer_->expose(Slot::weights);
  share_weights();
}

void Learner::share_weights() {
  const Tensor& values = model_.parameters().values();
  if (all_reduces_) zero_all_but_own(values);
  for (const Bucket& bucket : buckets_) {
    all_reduces_ ? collectives_->all_reduce(bucket.of(values))
                 : collectives_->broadcast(bucket.of(values), bucket.owner);
  }
  collectives_->wait();
}

void Learner::zero_all_but_own(const Tensor& values) const {
  int64_t begin = 0;
  for (const Bucket& bucket : partition_.buckets()) {
    if (bucket.owner != world_.rank()) continue;
    values.slice(0, begin, bucket.begin).zero_();
    begin = bucket.end;
  }
  values.slice(0, begin).zero_();
}

}  // namespace gourmet
