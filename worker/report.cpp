#include "worker/report.h"

#include <fmt/format.h>

#include <array>
#include <nlohmann/json.hpp>
#include <span>

namespace gourmet {
namespace {

constexpr std::array<std::pair<const char*, double Scores::*>, 7> kFields{{
    {"loss", &Scores::loss},
    {"bleu", &Scores::bleu},
    {"chrf", &Scores::chrf},
    {"chrf++", &Scores::chrf_plus_plus},
    {"ter", &Scores::ter},
    {"on_target", &Scores::on_target},
    {"references_on_target", &Scores::references_on_target},
}};

nlohmann::json scores_json(const std::optional<Scores>& scores) {
  nlohmann::json json;
  if (!scores) return json;
  for (const auto& [name, field] : kFields) json[name] = (*scores).*field;
  if (scores->loss == 0) json.erase("loss");
  return json;
}

std::string row(const std::string& name, const std::string& kind, const Scores& s) {
  return fmt::format("{:<14}{:<12}{:>7.2f}{:>7.2f}{:>8.2f}{:>8.2f}{:>10.1f}%{:>11.1f}%\n", name, kind, s.bleu, s.chrf,
                     s.chrf_plus_plus, s.ter, s.on_target, s.references_on_target);
}

/// Empty if they have no terms.
nlohmann::json term_use(std::span<const DirectionScores> directions) {
  int64_t terms = 0;
  int64_t used = 0;
  for (const DirectionScores& direction : directions) {
    terms += direction.terms;
    used += direction.terms_used;
  }
  if (terms == 0) return nlohmann::json::object();
  return {{"terms", terms}, {"term_use", 100.0 * static_cast<double>(used) / static_cast<double>(terms)}};
}

}  // namespace

std::optional<Scores> Report::mean(Group group) const {
  Scores total;
  int count = 0;
  for (const DirectionScores& direction : directions) {
    if (group != Group::all && direction.supervised != (group == Group::supervised)) continue;
    for (const auto& [name, field] : kFields) total.*field += direction.*field;
    ++count;
  }
  if (count == 0) return std::nullopt;
  for (const auto& [name, field] : kFields) total.*field /= count;
  return total;
}

nlohmann::json to_json(const Report& report) {
  nlohmann::json json = scores_json(report.mean(Report::Group::all));
  json["supervised"] = scores_json(report.mean(Report::Group::supervised));
  json["zero_shot"] = scores_json(report.mean(Report::Group::zero_shot));
  for (const DirectionScores& direction : report.directions) {
    nlohmann::json entry = scores_json(direction);
    entry["source"] = direction.source;
    entry["target"] = direction.target;
    entry["supervised"] = direction.supervised;
    entry["sentences"] = direction.sentences;
    entry["bleu_signature"] = direction.bleu_signature;
    const auto& [source, translation, reference] = direction.example;
    entry["example"] = {{"source", source}, {"translation", translation}, {"reference", reference}};
    entry.update(term_use({&direction, 1}));
    json["directions"].push_back(std::move(entry));
  }
  json.update(term_use(report.directions));
  return json;
}

std::string to_table(const Report& report) {
  std::string table = fmt::format("{:<26}{:>7}{:>7}{:>8}{:>8}{:>11}{:>12}\n", "direction", "BLEU", "chrF", "chrF++",
                                  "TER", "on target", "references");
  for (const bool supervised : {true, false}) {
    for (const DirectionScores& d : report.directions) {
      if (d.supervised == supervised)
        table += row(d.source + " > " + d.target, supervised ? "supervised" : "zero-shot", d);
    }
  }
  if (const auto mean = report.mean(Report::Group::supervised)) table += row("mean", "supervised", *mean);
  if (const auto mean = report.mean(Report::Group::zero_shot)) table += row("mean", "zero-shot", *mean);
  if (const nlohmann::json use = term_use(report.directions); !use.empty())
    table += fmt::format("{:.1f}% of {} terms are used\n", use["term_use"].get<double>(), use["terms"].get<int64_t>());
  return table;
}

}  // namespace gourmet
