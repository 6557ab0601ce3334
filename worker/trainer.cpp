#include "worker/trainer.h"

#include <cmath>
#include <future>

#include "common/config.h"
#include "common/log.h"
#include "common/process.h"
#include "common/progress.h"
#include "coordinator/stages.h"
#include "models/transformer/parts.h"
#include "sharding/checkpointer.h"
#include "worker/aids/run_aids.h"
#include "worker/feed.h"
#include "worker/learner.h"
#include "worker/metrics_file.h"
#include "worker/pause.h"
#include "worker/run_setup.h"
#include "worker/share_examples.h"
#include "worker/step_times.h"
#include "worker/transfer.h"
#include "worker/validator.h"
#include "worker/watchdog.h"

namespace gourmet {
namespace {

/// So many non-finite steps in a row end the run.
constexpr int kMostSkippedSteps = 10;

/// This rank's part of a step.
struct StepInput {
  Share share;
  StagePosition position;
  std::vector<DealtExample> examples;
  StepSums counts;
  std::optional<Learner::Work> work;
};

class Trainer {
 public:
  explicit Trainer(const World& world) : world_(world) {}

  /// Returns the exit status.
  int run(const fs::path& file, const std::vector<std::string>& overrides) {
    if (!world_.leads()) log::silence_info();
    open(file, overrides);
    if (!next_position(config(), plan())) {
      log::info("{} has finished its {} steps; append a stage to train on", setup_->run.root(), plan().step());
      return 0;
    }
    build_model();
    connect();
    train();
    return next_position(config(), plan()) ? kPausedStatus : 0;
  }

  /// For the message, if this rank fails.
  std::string phase() const { return fmt::format("{} at step {}", name_of(clock_.phase()).doing, plan().step()); }

 private:
  const Config& config() const { return setup_->config; }
  const PlanState& plan() const { return state_.plan(); }
  Totals& totals() { return *state_.mutable_totals(); }

  void open(const fs::path& file, const std::vector<std::string>& overrides) {
    world_.together([&] { setup_.emplace(file, overrides); });
    watchdog_ = limit_start_up(world_, config());
    const RunFolder& run = setup_->run;
    world_.together([&] {
      compute_ = choose_compute(config().device(), config().precision(), config().model().width(), world_.local_rank());
      start_compute(config().has_threads() ? config().threads() : world_.cores());
      if (!world_.leads()) return;
      fs::create_directories(run.root());
      lock_.emplace(run.trainer_lock(),
                    fmt::format("another job is training in {}; stop it, or set 'run' to a new folder", run.root()));
    });
    resumed_ = find_resume_point(world_, run);
    if (resumed_) {
      world_.together([&] { setup_->check_resumes(*resumed_); });
      state_ = resumed_->manifest;
      state_.clear_shards();
    }
    *state_.mutable_config() = config();
    state_.set_corpus_fingerprint(setup_->corpus.fingerprint());
  }

  void build_model() {
    const StagePosition next = *next_position(config(), plan());
    world_.together([&] { model_.emplace(config().model(), setup_->corpus.vocabulary(), compute_); });
    aids_ = open_aids(world_, *setup_, *model_);
    world_.together([&] {
      validator_.emplace(world_, config(), setup_->corpus, *model_, *aids_);
      for (const StageConfig& stage : config().stages()) {
        if (stage.patience() > 0 && !validator_->enabled()) {
          throw UserError("stage '{}' has a patience, but the corpus has no dev set; add one or remove the patience",
                          stage.name());
        }
      }
      for (int i = next.stage; i < config().stages_size(); ++i)
        check_transfer(config().stages(i), i == next.stage && next.stage_step > 1, *model_, setup_->corpus);
      if (!resumed_) model_->parameters().initialize(config().seed());
    });
    teacher_.emplace(*model_, setup_->corpus, all_tasks(config()), *aids_);
    reader_.emplace(config(), setup_->corpus, *model_, *teacher_, *aids_);
    learner_.emplace(world_, config().train(), *model_);
    if (resumed_) learner_->restore(*resumed_);
    if (const auto step = next.stage_step > 1 ? teacher_step(config(), plan()) : std::nullopt)
      teacher_->restore(world_, setup_->run, *step);
    learner_->fit_micro_batches(setup_->corpus.max_length(), most_batch_tokens(config()));
    if (next.stage_step > 1) follow_stage(config().stages(next.stage));
  }

  /// Nothing in an existing run has been changed before this.
  void connect() {
    const RunFolder& run = setup_->run;
    world_.together([&] {
      feed_.emplace(world_, config(), setup_->corpus);
      checkpointer_.emplace(world_, run, world_.leads() ? model_->vocabulary().serialize() : "", learner_->state());
      if (!world_.leads()) return;
      remove_drafts(run);
      write_file_atomically(run.config(), to_yaml(config()));
      metrics_.emplace(run, state_);
      log::attach_file(run.log());
    });
    log::info("{} {}: {:.1f}M parameters, {} languages; ranks {}, threads each {} ({})",
              resumed_ ? fmt::format("resuming at step {} in", plan().step()) : "starting", run.root(),
              static_cast<double>(model_->parameters().count()) / 1e6, model_->vocabulary().languages().size(),
              world_.size(), compute_threads(), compute_.describe());
    feed_->start(plan());
    clock_.set_step(plan().step());
    watchdog_ = start_watchdog(world_, config(), feed_->endpoint(), clock_);
    corpus_check_ = std::async(std::launch::async, [this] { setup_->corpus.verify(world_.rank(), world_.size()); });
    pause_watch_.emplace(config().job());
    hosts_ = world_.gather(this_host());
  }

  void train() {
    const double seconds_before = totals().seconds();
    const int64_t tokens_before = totals().target_tokens();
    const Stopwatch clock;
    const auto speed = [&] { return static_cast<double>(totals().target_tokens() - tokens_before) / clock.seconds(); };
    Progress progress("training", last_step(config(), plan()), plan().step());
    clock_.take_seconds();
    since_save_.restart();
    for (std::optional<StagePosition> position; !pausing_ && (position = next_position(config(), plan()));) {
      const StageConfig& stage = config().stages(position->stage);
      if (position->stage_step == 1) start_stage(stage);
      const StepResult result = step(*position);
      totals().set_seconds(seconds_before + clock.seconds());
      const bool ends_stage = position->stage_step == stage.steps();
      if (ends_stage || plan().step() % config().log().every() == 0) {
        const StepTimes times = gather_times(world_, clock_.take_seconds(), hosts_);
        if (metrics_) metrics_->add_step(plan().step(), stage.name(), result, totals(), pool_, times);
      }
      progress.update(plan().step(),
                      fmt::format("step {}  loss {:.3f}  {:.0f} tokens/s", plan().step(), result.loss, speed()));
      validate_and_save(stage, ends_stage);
    }
    watchdog_ = {};
    if (next_position(config(), plan())) {
      return log::info("saved and paused at step {}; the same command resumes", plan().step());
    }
    feed_->finish();
    log::info("finished at step {} after {}, {:.0f} target tokens a second", plan().step(),
              format_duration(clock.seconds()), speed());
  }

  void start_stage(const StageConfig& stage) {
    log::info("stage {}: {} steps", stage.name(), stage.steps());
    state_.clear_best();
    teacher_->follow_student();
    if (!stage.init().empty()) learner_->change_weights([&] { transfer_weights(stage, *model_, setup_->corpus); });
    follow_stage(stage);
    if (stage.teacher() != StageConfig::TEACHER_FIXED) return;
    learner_->with_average([&] { teacher_->keep_student(); });
    world_.together([&] {
      if (!world_.leads()) return;
      fs::remove_all(setup_->run.teacher(plan().step()));
      if (!stage.init().empty()) teacher_->save(setup_->run, plan().step());
    });
  }

  /// What holds throughout a stage, and so is set up again on resuming.
  void follow_stage(const StageConfig& stage) {
    learner_->freeze(stage.freeze().empty() ? std::vector<const Parameter*>() : parameters_of(*model_, stage.freeze()));
    validator_->follow(stage);
  }

  /// For the step that leads to this state of the plan.
  StepInput fetch(const PlanState& after) {
    StepInput input{feed_->next(next_position(config(), after).has_value()), {after.stage(), after.stage_step()}};
    input.examples = unpack(input.share.examples(), setup_->corpus);
    return input;
  }

  void pack(StepInput& input) {
    ShareExamples read =
        reader_->read(input.examples, input.share.step(), input.position, learner_->micro_batch_tokens());
    input.counts = read.counts;
    input.work = learner_->pack(std::move(read.groups));
    input.counts.scored_tokens = static_cast<double>(input.work->scored_tokens);
  }

  /// While a GPU works on one step, the host prepares the next, unless that needs the new weights for back-translation
  /// or starts a stage.
  void work_ahead() {
    PlanState after = plan();
    const std::optional<StagePosition> position = next_position(config(), after);
    if (!position || compute_.device.is_cpu()) return;
    advance(after, *position);
    ahead_ = fetch(after);
    if (position->stage_step > 1 && std::ranges::none_of(ahead_->examples, &DealtExample::needs_decoding))
      pack(*ahead_);
  }

  StepResult step(StagePosition position) {
    advance(*state_.mutable_plan(), position);
    clock_.enter(Phase::batch);
    clock_.set_step(plan().step());
    if (corpus_check_.valid() && corpus_check_.wait_for(std::chrono::seconds(0)) == std::future_status::ready)
      corpus_check_.get();
    StepInput input = ahead_ ? *std::exchange(ahead_, std::nullopt) : fetch(plan());
    if (world_.leads()) *state_.mutable_plan() = input.share.plan_after();
    feed_->offer_weights(teacher_->model(), teacher_step(config(), plan()).value_or(plan().step() - 1));
    pool_ = input.share.pool();
    if (std::ranges::any_of(input.examples, &DealtExample::needs_decoding) && !input.work)
      clock_.enter(Phase::decoding);
    if (!input.work) pack(input);

    clock_.enter(Phase::gradients);
    const double operations_before = matrix_operations();
    learner_->start_gradients(*std::move(input.work));
    work_ahead();
    learner_->wait_for_passes();

    clock_.enter(Phase::exchange);
    StepSums& sums = input.counts;
    learner_->finish_gradients(sums);
    sums.flops = matrix_operations() - operations_before;
    sums.writing = checkpointer_->busy();
    sums.save_due = config().checkpoint().minutes() > 0 && since_save_.seconds() > 60 * config().checkpoint().minutes();
    sums.pausing = pause_watch_->wants_pause();
    sums.sum_over(world_);
    sums.add_to(totals());
    pausing_ = sums.pausing > 0;
    save_due_ = sums.save_due > 0;
    if (sums.writing == 0) checkpointer_->commit();
    return update(sums, learning_rate(config(), position));
  }

  StepResult update(const StepSums& sums, double rate) {
    clock_.enter(Phase::update);
    const double tokens = sums.scored_tokens;
    const StepResult result{sums.loss / tokens, sums.cross_entropy / tokens,
                            std::sqrt(sums.squared_gradient_norm) / tokens, rate};
    if (std::isfinite(result.loss + result.gradient_norm)) {
      const double limit = config().train().clip_norm();
      const double clipping = limit > 0 && result.gradient_norm > limit ? limit / result.gradient_norm : 1;
      totals().set_skipped_in_a_row(0);
      totals().set_updates(totals().updates() + 1);
      learner_->update(result.learning_rate, clipping / tokens, totals().updates());
    } else {
      skip_step();
    }
    return result;
  }

  void skip_step() {
    totals().set_skipped_in_a_row(totals().skipped_in_a_row() + 1);
    if (world_.leads()) log::warn("step {} is skipped: its loss or gradient is not finite", plan().step());
    if (totals().skipped_in_a_row() >= kMostSkippedSteps) stop_diverged();
  }

  void stop_diverged() {
    checkpointer_->commit();
    world_.together([&] {
      throw UserError(
          "training has diverged by step {}; lower the learning rate and start again, which resumes from the "
          "last checkpoint",
          plan().step());
    });
  }

  void validate_and_save(const StageConfig& stage, bool ends_stage) {
    const int64_t step = plan().step();
    bool stops_early = false;
    if (validator_->enabled() && (ends_stage || step % config().validation().every() == 0)) {
      clock_.enter(Phase::validation);
      learner_->with_average([&] {
        const Report report = validator_->validate(step, learner_->micro_batch_tokens(), *state_.mutable_best());
        if (metrics_) metrics_->add_validation(step, report);
      });
      stops_early = !ends_stage && stage.patience() > 0 && state_.best().validations_since() >= stage.patience();
    }
    if (stops_early) {
      log::info("stage {} stops early: its best validation was at step {}", stage.name(), state_.best().step());
      state_.mutable_plan()->set_stage_stopped(true);
      ahead_.reset();
    }
    state_.set_ends_stage(ends_stage || stops_early);
    if (state_.ends_stage() || pausing_ || save_due_ || state_.best().step() == step ||
        step % config().checkpoint().every() == 0)
      save();
    if (stops_early && !pausing_ && next_position(config(), plan())) feed_->start(plan());
  }

  void save() {
    clock_.enter(Phase::checkpoint);
    // No checkpoint may have learnt from a damaged corpus.
    world_.together([&] {
      if (corpus_check_.valid()) corpus_check_.get();
    });
    // Weights whose last loss was not finite may be past saving, and must not push out a good checkpoint.
    const bool last = !next_position(config(), plan());
    if (totals().skipped_in_a_row() > 0 && !last) {
      pausing_ = false;
      return;
    }
    if (totals().skipped_in_a_row() > 1 || !std::isfinite(model_->parameters().values().sum(at::kFloat).item<float>()))
      stop_diverged();
    if (metrics_) state_.set_metrics_bytes(metrics_->bytes());
    last || pausing_ ? checkpointer_->save_now(state_) : checkpointer_->start(state_);
    since_save_.restart();
  }

  const World& world_;
  PhaseClock clock_;
  std::optional<RunSetup> setup_;
  std::optional<FileLock> lock_;
  std::optional<Checkpoint> resumed_;
  /// All but the tensors of the next checkpoint. Only rank 0 has the plan's cursors.
  CheckpointManifest state_;
  Compute compute_;
  std::optional<Transformer> model_;
  std::unique_ptr<Aids> aids_;
  std::optional<Learner> learner_;
  std::optional<Teacher> teacher_;
  std::optional<ShareReader> reader_;
  std::optional<StepInput> ahead_;
  std::optional<Validator> validator_;
  std::optional<Feed> feed_;
  std::optional<Checkpointer> checkpointer_;
  std::optional<MetricsFile> metrics_;
  std::future<void> corpus_check_;
  std::optional<PauseWatch> pause_watch_;
  Stopwatch since_save_;
  /// What the ranks agreed on in the last step.
  bool pausing_ = false;
  bool save_due_ = false;
  /// On rank 0.
  PoolState pool_;
  std::vector<std::string> hosts_;
  std::jthread watchdog_;
};

}  // namespace

int run_trainer(const fs::path& file, const std::vector<std::string>& overrides) {
  return run_rank<Trainer>(file, overrides);
}

}  // namespace gourmet
