#pragma once

#include <CLI/CLI.hpp>

#include "launch/model_arguments.h"
#include "worker/aids/aids.h"

namespace gourmet {

/// What a command's model may consult: terms, a lexicon, another system, a language model.
class AidArguments {
 public:
  /// What a model may be unable to do without.
  void add_needs_to(CLI::App& app);
  /// That, and what steers a search. Call it after SearchArguments::add_to.
  void add_to(CLI::App& app);

  std::unique_ptr<Aids> open(const Transformer& model) const;
  /// With a wider beam for required terms, unless the user has chosen one.
  SearchOptions search(SearchOptions given) const;

 private:
  bool requires_terms() const { return !options_.terms.empty() && (terms_by_.empty() || terms_by_ == "constraints"); }

  AidOptions options_;
  std::string terms_by_;
  std::string second_file_;
  std::string second_command_;
  const CLI::Option* beam_ = nullptr;
};

}  // namespace gourmet
