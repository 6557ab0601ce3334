#include "coordinator/task.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "common/config.h"
#include "common/config_schema.h"
#include "common/errors.h"

namespace gourmet {
namespace {

/// By language. An empty list allows all.
std::vector<bool> allowed(const google::protobuf::RepeatedPtrField<std::string>& codes, const Vocabulary& vocabulary) {
  std::vector<bool> result(vocabulary.languages().size(), codes.empty());
  for (const std::string& code : codes) result[vocabulary.language(code)] = true;
  return result;
}

}  // namespace

Task::Task(const TaskConfig& config, const Corpus& corpus, double temperature, int number)
    : corpus_(corpus),
      texts_(corpus.training_texts()),
      name_(schema::choices(*TaskConfig::descriptor()->FindFieldByName("kind"))[config.kind()]),
      kind_(config.kind()),
      weight_(config.weight()),
      temperature_(temperature),
      number_(number),
      examples_per_sentence_(std::max(config.samples(), 1)),
      translates_(kind_ != TaskConfig::KIND_AUTOENCODE && !models_text(config)),
      from_(allowed(config.from(), corpus.vocabulary())),
      to_(allowed(config.to(), corpus.vocabulary())) {
  switch (kind_) {
    case TaskConfig::KIND_TRANSLATE:
    case TaskConfig::KIND_STORED:
    case TaskConfig::KIND_TERMS:
    case TaskConfig::KIND_LEXICON:
      choose_pairs();
      break;
    case TaskConfig::KIND_LANGUAGE_MODEL:
    case TaskConfig::KIND_CLOZE:
      config.pairs() ? choose_pairs() : choose_text(config);
      break;
    case TaskConfig::KIND_BACKTRANSLATE:
    case TaskConfig::KIND_PROBABILISTIC:
      choose_monolingual_text(config);
      break;
    case TaskConfig::KIND_ROBT:
      choose_back_translations(config);
      break;
    case TaskConfig::KIND_PIVOT:
      choose_pivots(config, Synthesis::source_from_source, 1 - config.forward());
      choose_pivots(config, Synthesis::target_from_source, config.forward());
      break;
    case TaskConfig::KIND_AUTOENCODE:
      choose_noisy_copies();
  }
  double total = 0;
  for (const Choice& choice : choices_) cumulative_weights_.push_back(total += choice.weight);
  const size_t parts = std::bit_ceil(8 * choices_.size());
  for (size_t part = 0; part < parts; ++part) {
    const double start = static_cast<double>(part) / static_cast<double>(parts) * total;
    first_choices_.push_back(
        static_cast<int>(std::ranges::lower_bound(cumulative_weights_, start) - cumulative_weights_.begin()));
  }
}

void Task::weigh(size_t first, double share) {
  const std::span<Choice> chosen = std::span(choices_).subspan(first);
  double total = 0;
  for (Choice& choice : chosen)
    total += choice.weight = std::pow(static_cast<double>(texts_[choice.direction].size()), 1 / temperature_);
  for (Choice& choice : chosen) choice.weight *= share / total;
}

void Task::choose_pairs() {
  const bool stored = kind_ == TaskConfig::KIND_STORED;
  for (int i = 0; i < std::ssize(texts_); ++i) {
    const Direction& text = texts_[i];
    if (text.is_synthetic() == stored && text.source() != text.target() && allows(text.source(), text.target()))
      choices_.push_back({i});
  }
  if (choices_.empty() && stored)
    throw UserError(
        "a stored task matches no pair; make some with `gourmet backtranslate`, or widen its 'from' and 'to'");
  if (choices_.empty()) throw UserError("a {} task matches no training pair; widen its 'from' and 'to'", name_);
  weigh(0, 1);
}

// Unless sources are named, text goes back only along directions that have real pairs to learn from.
void Task::choose_monolingual_text(const TaskConfig& config) {
  for (int i = 0; i < std::ssize(texts_); ++i) {
    const Language t = texts_[i].target();
    Choice choice{
        i, kind_ == TaskConfig::KIND_PROBABILISTIC ? Synthesis::source_by_student : Synthesis::source_from_target, t};
    for (Language z = 0; z < std::ssize(from_) && texts_[i].source() == t; ++z) {
      if (z != t && covers(z, t) && (!config.from().empty() || corpus_.supervised(t, z)))
        choice.synthetic_languages.push_back(z);
    }
    if (!choice.synthetic_languages.empty()) choices_.push_back(std::move(choice));
  }
  if (choices_.empty()) {
    throw UserError(
        "there is no monolingual text to back-translate for these languages; add some with `gourmet prepare --mono`, "
        "or check 'from' and 'to'");
  }
  weigh(0, 1);
}

// From a pair (s, t), the source side is translated into a third language z to make the pair (z, t). That is worth most
// when s to z is trained, so the synthetic text is good, and z to t is not. Each of the two wishes is dropped only if
// no pair can meet it. The published method translates the target side into any language but its own.
void Task::choose_back_translations(const TaskConfig& config) {
  const bool from_target = config.origin() == TaskConfig::ORIGIN_TARGET;
  turned_ = config.forward();
  for (int wishes = 2; wishes >= 0 && choices_.empty(); --wishes) {
    for (int i = 0; i < std::ssize(corpus_.directions(Split::train)); ++i) {
      const Language s = texts_[i].source();
      const Language t = texts_[i].target();
      Choice choice{i, from_target ? Synthesis::source_from_target : Synthesis::source_from_source, t};
      for (Language z = 0; z < std::ssize(from_); ++z) {
        const bool suits = from_target || (z != s && (wishes < 1 || corpus_.supervised(s, z)) &&
                                           (wishes < 2 || !corpus_.supervised(z, t)));
        if (covers(z, t) && z != t && suits) choice.synthetic_languages.push_back(z);
      }
      if (!choice.synthetic_languages.empty()) choices_.push_back(std::move(choice));
    }
  }
  if (choices_.empty()) {
    throw UserError(
        "a robt task has no third language to translate into; widen its 'from' and 'to' or, with two "
        "languages, set its origin to target");
  }
  weigh(0, 1);
}

// Of a real pair (p, t), the pivot p is translated into z. That makes the pair (z, t) or, turned round, (t, z).
void Task::choose_pivots(const TaskConfig& config, Synthesis synthesis, double share) {
  if (share == 0) return;
  const bool turned = synthesis == Synthesis::target_from_source;
  const std::vector<bool> via = allowed(config.via(), corpus_.vocabulary());
  const size_t first = choices_.size();
  for (int i = 0; i < std::ssize(corpus_.directions(Split::train)); ++i) {
    const Language p = texts_[i].source();
    const Language t = texts_[i].target();
    Choice choice{i, synthesis, t};
    for (Language z = 0; z < std::ssize(from_); ++z) {
      // With no pivot named, only one that the corpus pairs with both can be meant.
      const bool is_pivot = config.via().empty() ? corpus_.supervised(p, z) : via[p];
      if (is_pivot && z != p && z != t && (turned ? covers(t, z) : covers(z, t)))
        choice.synthetic_languages.push_back(z);
    }
    if (!choice.synthetic_languages.empty()) choices_.push_back(std::move(choice));
  }
  if (choices_.size() == first) {
    throw UserError(
        "a pivot task finds no training pair of a pivot with a language of its '{}'; check its 'via', 'from' and 'to', "
        "or set 'forward' to {}",
        turned ? "from" : "to", turned ? 0 : 1);
  }
  weigh(first, share);
}

void Task::choose_noisy_copies() {
  for (int i = 0; i < std::ssize(texts_); ++i) {
    if (!texts_[i].is_synthetic() && from_[texts_[i].target()] && to_[texts_[i].target()])
      choices_.push_back({i, Synthesis::source_from_noise});
  }
  if (choices_.empty()) throw UserError("an autoencode task matches no training text; widen its 'from' and 'to'");
  weigh(0, 1);
}

// The encoder's tag and norms are those of the target, so it reads text as it will when it translates. The temperature
// evens out languages; within one, every sentence is as likely.
void Task::choose_text(const TaskConfig& config) {
  const bool in_encoder = config.stack() == TaskConfig::STACK_ENCODER;
  std::vector<double> sizes(from_.size());
  for (int i = 0; i < std::ssize(texts_); ++i) {
    const Language own = texts_[i].target();
    if (texts_[i].is_synthetic() || !(in_encoder ? from_ : to_)[own]) continue;
    Choice& choice = choices_.emplace_back(Choice{i});
    sizes[own] += choice.weight = static_cast<double>(texts_[i].size());
    for (Language target = 0; in_encoder && target < std::ssize(to_); ++target) {
      if (config.to().empty() ? corpus_.supervised(own, target) : to_[target])
        choice.synthetic_languages.push_back(target);
    }
    if (choice.synthetic_languages.empty()) choice.synthetic_languages.push_back(own);
  }
  if (choices_.empty()) throw UserError("a {} task matches no training text; widen its 'from' and 'to'", name_);
  for (Choice& choice : choices_)
    choice.weight *= std::pow(sizes[texts_[choice.direction].target()], 1 / temperature_ - 1);
}

std::set<std::pair<Language, Language>> Task::translations() const {
  std::set<std::pair<Language, Language>> needed;
  for (const Choice& choice : choices_) {
    const Direction& text = texts_[choice.direction];
    for (const Language made : choice.synthetic_languages)
      needed.emplace(choice.synthesis == Synthesis::source_from_target ? text.target() : text.source(), made);
  }
  return needed;
}

PlannedExample Task::draw(RandomKey key) const {
  const double point = key.uniform();
  int found = first_choices_[static_cast<size_t>(point * static_cast<double>(first_choices_.size()))];
  while (cumulative_weights_[found] < point * cumulative_weights_.back()) ++found;
  const Choice& choice = choices_[found];
  PlannedExample example;
  example.direction = choice.direction;
  example.task = number_;
  example.synthesis = choice.synthesis;
  if (const auto& languages = choice.synthetic_languages; !languages.empty()) {
    example.language = languages[key.with(1).below(languages.size())];
    if (key.with(2).uniform() < turned_ && from_[choice.target] && to_[example.language])
      example.synthesis = Synthesis::target_from_source;
  }
  return example;
}

std::vector<Task> tasks_of(const StageConfig& stage, const Corpus& corpus) {
  std::vector<Task> tasks;
  tasks.reserve(stage.tasks_size());
  for (const TaskConfig& task : stage.tasks()) tasks.emplace_back(task, corpus);
  return tasks;
}

bool any_covers(std::span<const Task> tasks, Language source, Language target) {
  return std::ranges::any_of(tasks, [&](const Task& task) { return task.covers(source, target); });
}

}  // namespace gourmet
