#pragma once

#include <CLI/CLI.hpp>

#include "languages/learned_view.h"
#include "languages/tree.h"
#include "languages/typology.h"

namespace gourmet {

/// The languages and the vectors that a `gourmet languages` command works on.
class LanguageSpace {
 public:
  struct Arguments {
    std::string model;
    View view = View::any;
    std::string typology;
    bool learned_only = false;
    std::vector<std::string> languages;
    std::string family;

    void add_to(CLI::App& command);
  };

  explicit LanguageSpace(const Arguments& arguments);

  const NamedVectors& learned() const { return learned_; }
  const std::optional<Typology>& typology() const { return typology_; }
  /// Those that were chosen: two at least.
  const std::vector<std::string>& codes() const { return codes_; }
  /// Of the chosen languages, fused if there is a typology. A language that is named comes last, chosen or not.
  NamedVectors vectors(const std::string& last = {}) const;
  /// The typology's families, subfamilies and genera.
  Tree descent() const;

 private:
  NamedVectors learned_;
  std::optional<Typology> typology_;
  bool fuses_;
  std::vector<std::string> codes_;
};

}  // namespace gourmet
