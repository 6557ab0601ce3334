#include <algorithm>
#include <array>
#include <cmath>

#include "common/config.h"
#include "common/config_schema.h"
#include "common/errors.h"

namespace gourmet {
namespace {

struct Preset {
  int layers;
  int width;
  int feed_forward;
  int heads;
  int batch_tokens;
};

/// In the order of ModelConfig::Preset.
constexpr std::array<Preset, 5> kPresets{{
    {3, 128, 512, 4, 2048},
    {6, 256, 1024, 4, 4096},
    {6, 512, 2048, 8, 25000},
    {24, 512, 2048, 8, 50000},
    {6, 1024, 4096, 16, 50000},
}};

void resolve_model(ModelConfig& model, int64_t training_tokens) {
  if (!model.has_preset()) {
    model.set_preset(training_tokens < 4'000'000     ? ModelConfig::PRESET_TINY
                     : training_tokens < 100'000'000 ? ModelConfig::PRESET_SMALL
                                                     : ModelConfig::PRESET_BASE);
  }
  const Preset& preset = kPresets.at(model.preset());
  if (!model.has_encoder_layers()) model.set_encoder_layers(preset.layers);
  if (!model.has_decoder_layers()) model.set_decoder_layers(preset.layers);
  if (!model.has_width()) model.set_width(preset.width);
  if (!model.has_feed_forward()) model.set_feed_forward(preset.feed_forward);
  if (!model.has_heads()) model.set_heads(preset.heads);
  if (!model.has_depth_scaled_init()) {
    model.set_depth_scaled_init(std::max(model.encoder_layers(), model.decoder_layers()) > 6);
  }
  // Checkpoints store this message: spelt out, it keeps its meaning when a default changes.
  model.set_norm(model.norm());
  model.set_language_norm(model.language_norm());
  model.set_language_map(model.language_map());
  model.set_language_vocabulary(model.language_vocabulary());
  model.set_tied_embeddings(model.tied_embeddings());
  model.set_merged_attention(model.merged_attention());
  model.set_dlcl(model.dlcl());
  if (model.width() % model.heads() != 0 || model.width() % 2 != 0) {
    throw UserError("model.width ({}) must be even and a multiple of model.heads ({}); change one of them",
                    model.width(), model.heads());
  }
}

void resolve_optimizer(TrainConfig& train, const ModelConfig& model, const StageConfig& first) {
  const bool muon = train.optimizer() == TrainConfig::OPTIMIZER_MUON;
  // A short run gains from larger steps and a shorter memory. Other schedules may be extended, and so have no length.
  const double haste = muon && (first.has_decay() ? first.decay() : train.decay()) == TrainConfig::DECAY_LINEAR
                           ? std::clamp(2000.0 / static_cast<double>(first.steps()), 1.0, 3.0)
                           : 1;
  if (!train.has_momentum()) train.set_momentum(1 - (1 - train.momentum()) * haste);
  if (!train.has_learning_rate()) {
    train.set_learning_rate((muon ? 5e-3 : 2e-3) * std::pow(haste, 0.3) * std::sqrt(128.0 / model.width()) *
                            (model.norm() == ModelConfig::NORM_POST ? 0.5 : 1));
  }
}

int64_t steps_before(int stage, const Config& config) {
  int64_t steps = 0;
  for (int i = 0; i < stage; ++i) steps += config.stages(i).steps();
  return steps;
}

// A model whose rate has decayed translates better than one in training, and cannot feed on its own faults. In a long
// stage the student would outgrow it; and it has never learnt the directions that `origin: target` asks for.
void resolve_teacher(StageConfig& stage, int index, const Config& config) {
  const auto has_robt = [&](TaskConfig::Origin origin) {
    return std::ranges::any_of(stage.tasks(), [&](const TaskConfig& task) {
      return task.kind() == TaskConfig::KIND_ROBT && task.origin() == origin;
    });
  };
  const auto is_taught = [&](TaskConfig::Kind kind) {
    return std::ranges::any_of(stage.tasks(),
                               [&](const TaskConfig& task) { return task.kind() == kind && !task.has_model(); });
  };
  const bool is_trained = index > 0 || first_parent(config) != nullptr;
  // A stage that only goes from source to target forgets how to translate the other way, or from the pivot.
  const bool pivots = is_taught(TaskConfig::KIND_PIVOT);
  const bool goes_back = is_taught(TaskConfig::KIND_BACKTRANSLATE) && is_trained;
  const bool suits_robt = has_robt(TaskConfig::ORIGIN_SOURCE) && !has_robt(TaskConfig::ORIGIN_TARGET) &&
                          stage.steps() <= steps_before(index, config);
  if (!stage.has_teacher() && (pivots || goes_back || suits_robt)) stage.set_teacher(StageConfig::TEACHER_FIXED);
  if (!is_trained && stage.teacher() == StageConfig::TEACHER_FIXED) {
    throw UserError("stage '{}' is the first, so no earlier one has trained its teacher; {}", stage.name(),
                    pivots ? "give it an 'init', or its pivot task a 'model'" : "remove 'teacher'");
  }
}

void resolve_stage(StageConfig& stage, int index, const Config& config) {
  constexpr int64_t kLongestWarmup = 4000;
  const TrainConfig& train = config.train();
  if (!stage.has_name()) stage.set_name(fmt::format("stage-{}", index + 1));
  if (stage.tasks().empty()) stage.add_tasks();
  resolve_teacher(stage, index, config);
  for (TaskConfig& task : *stage.mutable_tasks()) {
    try {
      resolve_task(task, stage.teacher());
    } catch (const UserError& error) {
      throw UserError("stage '{}': {}", stage.name(), error.what());
    }
  }

  // A high rate does a fixed teacher no harm, if the stage is long enough for the trained directions to recover.
  const double length =
      static_cast<double>(stage.steps()) / static_cast<double>(std::max<int64_t>(steps_before(index, config), 1));
  const double later_rate =
      stage.teacher() == StageConfig::TEACHER_FIXED ? std::clamp(std::sqrt(length), 0.4, 0.7) : 0.4;
  if (!stage.has_learning_rate()) stage.set_learning_rate(train.learning_rate() * (index == 0 ? 1 : later_rate));
  if (!stage.has_warmup()) {
    const int64_t usual = stage.steps() / (train.optimizer() == TrainConfig::OPTIMIZER_MUON ? 20 : 5);
    stage.set_warmup(train.has_warmup() ? train.warmup() : static_cast<int>(std::min(usual, kLongestWarmup)));
  }
  if (stage.patience() > 0 && config.validation().every() == 0) {
    throw UserError("stage '{}' has a patience, but validation.every is 0; remove one of them", stage.name());
  }
}

}  // namespace

void resolve_defaults(Config& config, int64_t training_tokens) {
  if (config.precision() == Config::PRECISION_INT8) {
    throw UserError("precision: int8 cannot train; use fp32 or bf16 (pool.precision takes int8)");
  }
  ModelConfig& model = *config.mutable_model();
  resolve_model(model, training_tokens);

  TrainConfig& train = *config.mutable_train();
  train.set_optimizer(train.optimizer());
  if (!train.has_batch_tokens()) train.set_batch_tokens(kPresets.at(model.preset()).batch_tokens);
  if (!model.has_dropout()) {
    // Dropout guards against learning the data by heart, and only slows a run that sees most of it once or twice.
    const StageConfig& first = config.stages(0);
    const double passes = static_cast<double>(first.steps()) *
                          (first.has_batch_tokens() ? first.batch_tokens() : train.batch_tokens()) /
                          static_cast<double>(std::max<int64_t>(training_tokens, 1));
    model.set_dropout(std::clamp(std::round(passes), 2.0, 10.0) / 100);
  }
  resolve_optimizer(train, model, config.stages(0));
  for (int i = 0; i < config.stages_size(); ++i) resolve_stage(*config.mutable_stages(i), i, config);
  resolve_aids(config);
}

const ParentConfig* first_parent(const Config& config) {
  const auto& parents = config.stages(0).init();
  const auto found = std::ranges::find_if(parents, &ParentConfig::has_model);
  return found != parents.end() ? &*found : nullptr;
}

std::string structural_difference(const ModelConfig& trained, const ModelConfig& wanted) {
  for (const schema::Field* field : schema::fields_of(*ModelConfig::descriptor())) {
    const std::string before = schema::value_text(trained, *field);
    const std::string now = schema::value_text(wanted, *field);
    if (field->options().GetExtension(structural) && before != now) {
      return fmt::format("model.{} is {}, but the weights were trained with {}", std::string(field->name()), now,
                         before);
    }
  }
  return {};
}

}  // namespace gourmet
