#include "worker/pool_worker.h"

#include <ATen/ops/from_blob.h>

#include <thread>

#include "common/log.h"
#include "common/stopwatch.h"
#include "coordinator/caller.h"
#include "coordinator/stages.h"
#include "worker/back_translation.h"

namespace gourmet {
namespace {

class PoolWorker {
 public:
  PoolWorker(const Config& config, const Corpus& corpus, int gpu) : config_(config), corpus_(corpus) {
    const bool on_cpu = gpu_count(config.device()) == 0;
    const Config::Precision asked = config.pool().precision();
    compute_ = choose_compute(config.device(),
                              asked == Config::PRECISION_AUTO && on_cpu ? Config::PRECISION_INT8 : asked, 0, gpu);
    const int threads = config.pool().has_threads() ? config.pool().threads() : available_cores();
    start_compute(threads);
    asking().set_worker(unique_id());
    asking().set_corpus_fingerprint(corpus_.fingerprint());
    asking().set_sentences(on_cpu ? 512 * threads : 8192);
  }

  void run() {
    constexpr std::chrono::milliseconds kIdlePause{50};
    Caller coordinator(RunFolder(config_.run()), config_.pool().timeout());
    int64_t tokens = 0;
    double seconds = 0;
    while (auto reply = coordinator.call(request_, stages_digest(config_))) {
      asking().clear_finished();
      if (!reply->message.has_job()) {
        std::this_thread::sleep_for(kIdlePause);
        continue;
      }
      const Stopwatch working;
      Job& job = *reply->message.mutable_job();
      if (job.has_weights()) take_weights(job.weights(), reply->weights);
      tokens += translator_.value().complete(*job.mutable_examples());
      seconds += working.seconds();
      job.clear_weights();
      *asking().mutable_finished() = std::move(job);
    }
    log::info("pool worker: the run has finished; made {} tokens at {:.0f} a second ({})", tokens,
              static_cast<double>(tokens) / std::max(seconds, 1e-9), compute_.describe());
  }

 private:
  JobRequest& asking() { return *request_.mutable_job(); }

  void take_weights(const WeightsHeader& header, zmq::message_t& weights) {
    if (!model_ || header.generation() != asking().weights_generation()) {
      translator_.reset();
      model_.emplace(header.model(), corpus_.vocabulary(), compute_);
      translator_.emplace(*model_, corpus_);
    }
    const Tensor& values = model_->parameters().values();
    if (weights.size() != values.numel() * sizeof(at::BFloat16)) {
      throw UserError("the trainers' weights do not fit this worker's model; run the same Gourmet version on both");
    }
    values.copy_(at::from_blob(weights.data(), values.sizes(), at::kBFloat16));
    model_->parameters().refresh();
    translator_->forget_weights();
    asking().set_weights_generation(header.generation());
    asking().set_weights_step(header.step());
  }

  const Config& config_;
  const Corpus& corpus_;
  Compute compute_;
  Request request_;
  std::optional<Transformer> model_;
  std::optional<BackTranslator> translator_;
};

}  // namespace

void run_pool_worker(const RunSetup& setup, int gpu) { PoolWorker(setup.config, setup.corpus, gpu).run(); }

}  // namespace gourmet
