#include "worker/pool_worker.h"

#include <thread>

#include "common/log.h"
#include "common/stopwatch.h"
#include "coordinator/caller.h"
#include "coordinator/stages.h"
#include "worker/back_translation.h"
#include "worker/pool_weights.h"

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
      asking().clear_job();
      asking().clear_answers();
      const Stopwatch working;
      const Job& job = reply->job();
      if (!reply->has_job() || (job.has_weights() && !take_weights(job.weights()))) {
        std::this_thread::sleep_for(kIdlePause);
        continue;
      }
      std::vector<DealtExample> examples = unpack(job.examples(), corpus_);
      tokens += translator_.value().complete(examples);
      seconds += working.seconds();
      asking().set_job(job.id());
      for (const DealtExample& example : examples)
        append(example.synthetic, corpus_.vocabulary(), *asking().mutable_answers());
    }
    log::info("pool worker: the run has finished; made {} tokens at {:.0f} a second ({})", tokens,
              static_cast<double>(tokens) / std::max(seconds, 1e-9), compute_.describe());
  }

 private:
  JobRequest& asking() { return *request_.mutable_job(); }

  /// False if newer ones have replaced them.
  bool take_weights(const WeightsHeader& header) {
    constexpr int kMostMisses = 100;
    if (!model_ || header.generation() != asking().weights_generation()) {
      asking().clear_weights_generation();
      translator_.reset();
      model_.emplace(header.model(), corpus_.vocabulary(), compute_);
      AidOptions aids = AidOptions::of(config_);
      if (!header.model().fusion()) aids.language_model.clear();
      translator_.emplace(*model_, corpus_, std::vector(header.tasks().begin(), header.tasks().end()),
                          aids_.emplace(*model_, std::move(aids)));
    }
    try {
      read_pool_weights(RunFolder(config_.run()), header, *model_);
    } catch (const UserError&) {
      if (++misses_ == kMostMisses) throw;
      return false;
    }
    misses_ = 0;
    translator_->forget_weights();
    asking().set_weights_generation(header.generation());
    asking().set_weights_step(header.step());
    return true;
  }

  const Config& config_;
  const Corpus& corpus_;
  Compute compute_;
  Request request_;
  std::optional<Transformer> model_;
  std::optional<Aids> aids_;
  std::optional<BackTranslator> translator_;
  /// Weights in a row that could not be read.
  int misses_ = 0;
};

}  // namespace

void run_pool_worker(const RunSetup& setup, int gpu) { PoolWorker(setup.config, setup.corpus, gpu).run(); }

}  // namespace gourmet
