#include "coordinator/task.h"

#include <algorithm>
#include <bit>
#include <cmath>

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

Task::Task(const TaskConfig& config, const Corpus& corpus, double temperature)
    : name_(config.kind() == TaskConfig::KIND_ROBT ? "robt" : "translate"),
      weight_(config.weight()),
      from_target_(config.origin() == TaskConfig::ORIGIN_TARGET),
      forward_(config.forward()),
      from_(allowed(config.from(), corpus.vocabulary())),
      to_(allowed(config.to(), corpus.vocabulary())) {
  const std::vector<Direction>& directions = corpus.directions(Split::train);
  if (config.kind() == TaskConfig::KIND_ROBT) {
    choose_back_translations(corpus);
  } else {
    for (int i = 0; i < std::ssize(directions); ++i) {
      if (from_[directions[i].source()] && to_[directions[i].target()]) choices_.push_back({i});
    }
    if (choices_.empty()) throw UserError("a translate task matches no training pair; widen its 'from' and 'to'");
  }
  double total = 0;
  for (const Choice& choice : choices_) {
    total += std::pow(static_cast<double>(directions[choice.direction].size()), 1 / temperature);
    cumulative_weights_.push_back(total);
  }
  const size_t parts = std::bit_ceil(8 * choices_.size());
  for (size_t part = 0; part < parts; ++part) {
    const double start = static_cast<double>(part) / static_cast<double>(parts) * total;
    first_choices_.push_back(
        static_cast<int>(std::ranges::lower_bound(cumulative_weights_, start) - cumulative_weights_.begin()));
  }
}

// From a pair (s, t), the source side is translated into a third language z to make the pair (z, t). That is worth most
// when s to z is trained, so the synthetic text is good, and z to t is not. Each of the two wishes is dropped only if
// no pair can meet it. The published method translates the target side into any language but its own.
void Task::choose_back_translations(const Corpus& corpus) {
  const std::vector<Direction>& directions = corpus.directions(Split::train);
  for (int wishes = 2; wishes >= 0 && choices_.empty(); --wishes) {
    for (int i = 0; i < std::ssize(directions); ++i) {
      const Language s = directions[i].source();
      const Language t = directions[i].target();
      Choice choice{i, t};
      for (Language z = 0; z < std::ssize(from_); ++z) {
        const bool suits = from_target_ || (z != s && (wishes < 1 || corpus.supervised(s, z)) &&
                                            (wishes < 2 || !corpus.supervised(z, t)));
        if (from_[z] && to_[t] && z != t && suits) choice.synthetic_languages.push_back(z);
      }
      if (!choice.synthetic_languages.empty()) choices_.push_back(std::move(choice));
    }
  }
  if (choices_.empty()) {
    throw UserError(
        "a robt task has no third language to translate into; widen its 'from' and 'to' or, with two "
        "languages, set its origin to target");
  }
}

PlannedExample Task::draw(RandomKey key) const {
  const double point = key.uniform();
  int found = first_choices_[static_cast<size_t>(point * static_cast<double>(first_choices_.size()))];
  while (cumulative_weights_[found] < point * cumulative_weights_.back()) ++found;
  const Choice& choice = choices_[found];
  PlannedExample example;
  example.direction = choice.direction;
  if (const auto& languages = choice.synthetic_languages; !languages.empty()) {
    example.language = languages[key.with(1).below(languages.size())];
    example.synthesis = from_target_ ? Synthesis::source_from_target : Synthesis::source_from_source;
    if (key.with(2).uniform() < forward_ && from_[choice.target] && to_[example.language]) {
      example.synthesis = Synthesis::target_from_source;
    }
  }
  return example;
}

}  // namespace gourmet
