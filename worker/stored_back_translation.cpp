#include "worker/stored_back_translation.h"

#include "common/config.h"
#include "common/log.h"
#include "common/progress.h"
#include "coordinator/task.h"
#include "data/corpus_draft.h"
#include "data/manifest.h"
#include "data/store.h"
#include "sharding/world.h"
#include "worker/back_translation.h"
#include "worker/parent_model.h"
#include "worker/saved_model.h"
#include "worker/transfer.h"

namespace gourmet {
namespace {

/// Sentences of one monolingual text that go into one language together.
struct Chunk {
  uint16_t text;
  Language language;
  int64_t begin;
  int64_t end;
  /// Holds its Answers once they are made.
  fs::path record;
};

class StoredBackTranslation {
 public:
  explicit StoredBackTranslation(const World& world) : world_(world) {}

  int run(BacktranslateOptions options) {
    if (!world_.leads()) log::silence_info();
    const Workspace workspace(options.out);
    world_.together([&] { open(options, workspace); });
    std::string done(chunks_.size(), 0);
    for (size_t i = 0; world_.leads() && i < done.size(); ++i) done[i] = fs::exists(chunks_[i].record) ? 1 : 0;
    done = world_.broadcast(done);
    std::vector<Chunk> left;
    for (size_t i = 0; i < done.size(); ++i) {
      if (done[i] == 0) left.push_back(chunks_[i]);
    }
    if (left.size() < done.size())
      log::info("an earlier attempt has made {} of {} parts", done.size() - left.size(), done.size());
    translate(left, options.seed);
    world_.together([&] {
      if (world_.leads()) publish(workspace);
    });
    return 0;
  }

  static std::string phase() { return "back-translating"; }

 private:
  void open(BacktranslateOptions& options, const Workspace& workspace) {
    TaskConfig& task = options.task;
    check_limits(task);
    resolve_task(task, StageConfig::TEACHER_FIXED);
    corpus_.emplace(options.corpus);
    corpus_->verify(world_.rank(), world_.size());
    check_task_model(task, *corpus_);
    if (world_.leads()) {
      if (fs::exists(options.out / kManifestFile))
        throw UserError("{} already holds a corpus; choose another --out", options.out);
      draft_.emplace(workspace, /*replaces=*/false);
    }
    start_compute(options.threads > 0 ? options.threads : world_.cores());
    model_ = load_model(task.model(), choose_compute(options.device, options.precision,
                                                     saved_architecture(task.model()).width(), world_.local_rank()));
    task.clear_model();
    translator_.emplace(*model_, *corpus_, std::span(&task, 1), aids_.emplace(*model_, AidOptions()));

    const Tensor weights = model_->parameters().values().cpu();
    const std::string recipe =
        checksum(fmt::format("{} {} {} {} {}", corpus_->fingerprint(), task.SerializeAsString(), options.seed,
                             model_->parameters().compute().describe(),
                             checksum({static_cast<const char*>(weights.data_ptr()), weights.nbytes()})));
    const int64_t size = model_->device().is_cpu() ? 4096 : 65536;
    const std::vector<Direction>& texts = corpus_->training_texts();
    for (const auto& [origin, language] : Task(task, *corpus_).translations()) {
      const auto text = std::ranges::find_if(
          texts, [&](const Direction& each) { return each.source() == origin && each.target() == origin; });
      for (int64_t begin = 0; begin < text->size(); begin += size) {
        chunks_.push_back({static_cast<uint16_t>(text - texts.begin()), language, begin,
                           std::min(begin + size, text->size()),
                           workspace.done() / fmt::format("{}-{}", recipe, chunks_.size())});
      }
    }
  }

  Answers answers_to(const Chunk& chunk, uint32_t seed) {
    std::vector<DealtExample> examples;
    for (int64_t i = chunk.begin; i < chunk.end; ++i) {
      DealtExample& example = examples.emplace_back();
      example.direction = chunk.text;
      example.synthesis = Synthesis::source_from_target;
      example.sentence = i;
      example.index = seed;
      example.language = chunk.language;
    }
    translator_->complete(examples);
    Answers answers;
    for (const DealtExample& example : examples) append(example.synthetic, corpus_->vocabulary(), answers);
    return answers;
  }

  /// In rounds of a chunk for each rank. Rank 0 writes all records, since NFS may hide another host's for a while.
  void translate(std::span<const Chunk> left, uint32_t seed) {
    Progress progress("back-translating", std::ssize(chunks_), std::ssize(chunks_) - std::ssize(left));
    for (int64_t first = 0; first < std::ssize(left); first += world_.size()) {
      const std::span<const Chunk> round =
          left.subspan(first, std::min<int64_t>(world_.size(), std::ssize(left) - first));
      const bool has_work = world_.rank() < std::ssize(round);
      const std::vector<std::string> made =
          world_.gather(has_work ? answers_to(round[world_.rank()], seed).SerializeAsString() : "");
      world_.together([&] {
        for (size_t i = 0; world_.leads() && i < round.size(); ++i) write_file_atomically(round[i].record, made[i]);
      });
      progress.update(std::ssize(chunks_) - std::ssize(left) + first + std::ssize(round));
    }
  }

  /// The chunks are those of one text and language. `number` sets the file apart from the corpus's others.
  stored::CorpusPair write_pair(std::span<const Chunk> chunks, const fs::path& folder, size_t number) const {
    const Vocabulary& vocabulary = corpus_->vocabulary();
    const Direction& text = corpus_->training_texts()[chunks[0].text];
    stored::CorpusPair pair;
    pair.set_synthetic(true);
    for (const Language language : {chunks[0].language, text.target()})
      pair.add_languages(vocabulary.languages()[language]);
    const fs::path file =
        folder / fmt::format("{}.{}.synthetic-{}{}", pair.languages(0), pair.languages(1), number, kPairFileEnding);
    store::create(file);
    store::SplitWriter writer(file, Split::train, vocabulary.pieces());
    stored::CorpusSplit& split = *pair.add_splits();
    for (const Chunk& chunk : chunks) {
      Answers answers;
      if (!answers.ParseFromString(read_file(chunk.record)) || answers.lengths_size() != chunk.end - chunk.begin ||
          !well_formed(answers, *corpus_))
        throw UserError("{} is damaged; delete it, and run the same command again", chunk.record);
      std::string_view bytes = answers.tokens();
      for (int64_t i = chunk.begin; const int32_t length : answers.lengths()) {
        const Tokens source = take_tokens(bytes, length, vocabulary);
        const Tokens target = text.target_tokens(i++);
        writer.add(std::array<std::span<const Token>, 2>{source, target});
        split.set_tokens(split.tokens() + length + std::ssize(target));
      }
    }
    split.set_name(split_name(Split::train));
    split.set_size(text.size());
    split.set_checksum(writer.finish());
    *pair.mutable_file() = seal_file(file);
    return pair;
  }

  void publish(const Workspace& workspace) {
    // An earlier attempt may have written files for other languages.
    fs::remove_all(workspace.corpus());
    fs::create_directory(workspace.corpus());
    const stored::CorpusManifest manifest = read_manifest(corpus_->folder());
    std::vector<stored::CorpusPair> pairs(manifest.pairs().begin(), manifest.pairs().end());
    for (const stored::CorpusPair& pair : pairs) draft_->keep(corpus_->folder() / pair.file().name());
    std::string report;
    for (auto first = chunks_.begin(); first != chunks_.end();) {
      const auto last = std::find_if(first + 1, chunks_.end(), [](const Chunk& chunk) { return chunk.begin == 0; });
      const size_t number = std::ranges::count_if(pairs, &stored::CorpusPair::synthetic) + 1;
      const stored::CorpusPair& pair =
          pairs.emplace_back(write_pair({std::exchange(first, last), last}, workspace.corpus(), number));
      report +=
          fmt::format("{} to {}: {} synthetic pairs\n", pair.languages(0), pair.languages(1), pair.splits(0).size());
    }
    write_manifest(workspace.corpus(), corpus_->vocabulary(), corpus_->max_length(), std::move(pairs));
    draft_->publish();
    fmt::print("{}", report);
  }

  const World& world_;
  std::optional<Corpus> corpus_;
  /// On rank 0.
  std::optional<CorpusDraft> draft_;
  std::unique_ptr<Transformer> model_;
  std::optional<Aids> aids_;
  std::optional<BackTranslator> translator_;
  std::vector<Chunk> chunks_;
};

}  // namespace

int run_backtranslate(const BacktranslateOptions& options) { return run_rank<StoredBackTranslation>(options); }

}  // namespace gourmet
