#include "launch/language_space.h"

#include <set>

#include "languages/fusion.h"
#include "launch/list_options.h"
#include "worker/saved_model.h"

namespace gourmet {
namespace {

/// Clustering takes time with the cube of this.
constexpr size_t kMostVectors = 2000;

}  // namespace

void LanguageSpace::Arguments::add_to(CLI::App& command) {
  static const std::map<std::string, View> views{{"factor", View::factor}, {"norms", View::norms}, {"tag", View::tag}};
  command.add_option("MODEL", model, "A run folder, a checkpoint, an exported or imported model, or a file of vectors")
      ->required();
  command
      .add_option_function<std::string>(
          "--view", [this](const std::string& name) { view = views.at(name); },
          "The part of the model to read. Default: the first that it has")
      ->check(CLI::IsMember(views));
  command.add_option("--typology", typology, "A CLDF dataset, such as WALS, to fuse the vectors with")
      ->type_name("FOLDER");
  command.add_flag("--learned-only", learned_only, "Do not fuse: use the typology for its features and families only")
      ->needs("--typology");
  as_list(command.add_option("--languages", languages, "Only these. With a typology, they need not be the model's"),
          "LANG");
  command.add_option("--family", family, "Only those of a family or genus of the typology")
      ->type_name("NAME")
      ->needs("--typology");
}

LanguageSpace::LanguageSpace(const Arguments& arguments)
    : fuses_(!arguments.typology.empty() && !arguments.learned_only) {
  start_compute(available_cores());
  learned_ = fs::is_regular_file(arguments.model) ? read_word2vec(arguments.model, kMostVectors)
                                                  : learned_view(*load_model(arguments.model, {}), arguments.view);
  if (!arguments.typology.empty()) typology_.emplace(arguments.typology);
  std::set<std::string> seen;
  for (const std::string& code : arguments.languages.empty() ? learned_.names : arguments.languages) {
    const std::optional<int64_t> entry = arguments.family.empty() ? std::nullopt : typology_->find(code);
    const bool belongs = arguments.family.empty() ||
                         (entry && std::ranges::contains(typology_->entries()[*entry].descent, arguments.family));
    if (belongs && seen.insert(code).second) codes_.push_back(code);
  }
  if (codes_.size() < 2 || codes_.size() > kMostVectors)
    throw UserError("{} languages are chosen, and it takes 2 to {}; check --languages and --family", codes_.size(),
                    kMostVectors);
}

NamedVectors LanguageSpace::vectors(const std::string& last) const {
  std::vector<std::string> codes = codes_;
  std::erase(codes, last);
  if (!last.empty()) codes.push_back(last);
  if (!fuses_) return learned_.only(codes);
  return Fusion(learned_, *typology_, typology_->vectors(std::vector(typology_->features().size(), true)))
      .vectors(codes);
}

Tree LanguageSpace::descent() const {
  if (!typology_) throw UserError("--reference typology needs --typology");
  std::vector<std::pair<std::string, std::vector<std::string>>> paths;
  for (const std::string& code : codes_) {
    const std::optional<int64_t> entry = typology_->find(code);
    if (entry)
      paths.emplace_back(
          code, std::vector(typology_->entries()[*entry].descent.begin(), typology_->entries()[*entry].descent.end()));
  }
  return classification(paths);
}

}  // namespace gourmet
