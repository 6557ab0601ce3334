#include "worker/learner.h"

namespace gourmet {
namespace {

/// A CPU nears full speed at a few hundred rows for each thread; beyond that, rows are taken while they cost little
/// memory.
int64_t cpu_micro_batch_tokens(const ModelConfig& model) {
  constexpr int64_t kCheapBytes = 128 << 20;
  const int64_t layers = std::max(model.encoder_layers(), model.decoder_layers());
  const int64_t bytes_per_row = layers * (11 * model.width() + model.feed_forward()) * int64_t{sizeof(float)};
  const int64_t threads = std::min(compute_threads(), 16);
  return std::max(kCheapBytes / bytes_per_row, 512 * (threads + 1));
}

}  // namespace

Learner::Learner(const World& world, const TrainConfig& config, Transformer& model)
    : world_(world),
      config_(config),
      model_(model),
      partition_(model.parameters(), world.size(), config.optimizer() == TrainConfig::OPTIMIZER_MUON),
      collectives_(Collectives::create(world, model.device())),
      reducer_(model.parameters(), partition_, *collectives_) {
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

void Learner::fit_micro_batches(int longest_sentence) {
  constexpr int64_t kMostGpuTokens = 131072;
  world_.together([&] {
    if (config_.has_micro_batch_tokens()) {
      micro_batch_tokens_ = config_.micro_batch_tokens();
    } else if (model_.device().is_cpu()) {
      micro_batch_tokens_ = cpu_micro_batch_tokens(model_.config());
    } else {
      // Sources are about as long as targets; the rest is room for those that are longer.
      micro_batch_tokens_ = std::min(int64_t{3} * config_.batch_tokens() / world_.size() + 1, kMostGpuTokens);
      while (!fits(micro_batch_tokens_ * 5 / 4, longest_sentence)) {
        if (micro_batch_tokens_ <= 2 * longest_sentence) {
          throw UserError(
              "the GPU has too little memory for one sentence of {} pieces; use a smaller model, more ranks, "
              "or a lower --max-length in prepare",
              longest_sentence);
        }
        micro_batch_tokens_ /= 2;
      }
    }
  });
}

bool Learner::fits(int64_t tokens, int longest_sentence) {
  const Tokens sentence(longest_sentence, model_.vocabulary().end_of_sentence());
  const std::vector<Example> worst(tokens / (2 * longest_sentence) + 1, Example{{sentence, 0}, sentence});
  try {
    translation_loss(model_, worst, 0, Mode::training);
    return true;
  } catch (const c10::OutOfMemoryError&) {
    for (const Parameter* parameter : model_.parameters().all()) parameter->pending_uses = 0;
    return false;
  }
}

Learner::Sums Learner::compute_gradients(std::span<const Example> examples) {
  const Tensor& gradients = model_.parameters().gradients();
  gradients.zero_();
  const Tensor losses = at::zeros({2}, gradients.options().dtype(at::kDouble));
  const std::vector<std::span<const Example>> batches = micro_batches(examples, micro_batch_tokens_);
  for (size_t i = 0; i < batches.size(); ++i) {
    if (i + 1 == batches.size()) reducer_.overlap_next_backward();
    losses.add_(
        translation_loss(model_, batches[i], config_.label_smoothing(), Mode::training).sum(0, false, at::kDouble));
  }
  reducer_.finish();
  const std::vector<double> sums = download<double>(losses);
  return {sums[0], sums[1], optimizer_->squared_gradient_norm()};
}

void Learner::update(double learning_rate, double gradient_scale, int64_t update) {
  optimizer_->step(learning_rate, gradient_scale, update);
  share_weights();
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
  for (const Bucket& bucket : partition_.buckets())
    collectives_->broadcast(bucket.of(model_.parameters().values()), bucket.owner);
  collectives_->wait();
}

}  // namespace gourmet
