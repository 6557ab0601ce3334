#include "data/prepare.h"

#include <memory>

#include "launch/commands/commands.h"
#include "launch/list_options.h"

namespace gourmet::commands {
namespace {

void add_input_options(CLI::App& command, InputOptions& inputs) {
  command.add_option("--mono", inputs.monolingual, "Files and folders of text in one language")->type_name("PATH");
  command.add_option("--encoding", inputs.encoding, "Of files that are not Unicode, such as windows-1252")
      ->type_name("NAME");
  as_list(command.add_option("--columns", inputs.columns,
                             "The languages of a TSV or CSV file's columns, such as skip,de,en"),
          "LANG");
  as_list(command.add_option("--pairs", inputs.pairs, "Only these: de:en is that pair, and en every pair with it"),
          "PAIR");
  add_map_option(command, "--rename", inputs.renames, "OLD=NEW",
                 "Codes for what files or columns call a language, such as en-US=en");
}

void add_cleaning_options(CLI::App& command, PrepareOptions& options) {
  std::vector<std::string> choices(kCauseNames.begin() + static_cast<int>(Cause::overlap),
                                   kCauseNames.begin() + static_cast<int>(Cause::misaligned));
  choices.emplace_back("all");
  const auto keep = [&options](const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      for (size_t cause = 0; cause < kCauseNames.size(); ++cause) {
        if (name == "all" || name == kCauseNames.at(cause)) options.keep.insert(static_cast<Cause>(cause));
      }
    }
  };
  as_list(
      command.add_option_function<std::vector<std::string>>("--keep", keep, "Drop no training pair for these causes"),
      "CAUSE")
      ->check(CLI::IsMember(choices));
  CLI::Option* share = command
                           .add_option("--drop-misaligned", options.misaligned.share,
                                       "Drop this share of each pair's training sentences: those that align worst")
                           ->type_name("SHARE");
  const auto score = [&options](const std::string& name) {
    options.misaligned.score =
        name == "distance" ? AlignmentFilter::Score::distance : AlignmentFilter::Score::likelihood;
  };
  command.add_option_function<std::string>("--alignment-score", score, "What ranks them")
      ->check(CLI::IsMember({"likelihood", "distance"}))
      ->default_str("likelihood")
      ->needs(share);
  add_map_option(command, "--transliterate", options.scripts, "LANG=SCRIPT",
                 "Write languages in another script, such as hi=Gujarati,iu=Latin");
  as_list(command.add_option("--strip-diacritics", options.strip_diacritics, "Take the accents off these languages"),
          "LANG");
  command.add_option("--hold-out", options.hold_out,
                     "Split off dev and test sets of this size, for pairs that have none");
}

}  // namespace

void add_prepare(CLI::App& app, const std::function<void(const PrepareOptions&)>& run) {
  const auto options = std::make_shared<PrepareOptions>();
  CLI::App& command = kPrepare.add_to(app);
  command.add_option("INPUT", options->inputs.paths,
                     "Folders, archives, tables, and file pairs such as train.de train.en");
  command.add_option("--out", options->out, "The folder for the corpus")->type_name("CORPUS")->required();
  command.add_option("--vocab-size", options->vocab_size, "Pieces to learn (default: by the text's size, up to 64000)");
  command.add_option("--vocab", options->vocab, "Use this vocabulary instead of learning one")
      ->type_name("FILE.model|CORPUS|MODEL");
  command.add_option("--new-pieces", options->new_pieces,
                     "With --add or --vocab: learn so many more, for the new languages");
  command.add_option("--max-length", options->max_length, "Drop training pairs with more pieces on a side")
      ->capture_default_str();
  command.add_option("--temperature", options->temperature, "Evens out the languages in the vocabulary; 1 does not")
      ->capture_default_str();
  add_input_options(command, options->inputs);
  add_cleaning_options(command, *options);
  command.add_option("--threads", options->threads, "Threads to use (default: all cores)");
  command.add_flag("--overwrite", options->overwrite, "Replace the corpus at --out or, with --add, pairs of it");
  command.add_flag("--add", options->add, "Add language pairs to the corpus at --out, with its vocabulary")
      ->excludes("--vocab-size", "--vocab", "--max-length", "--temperature", "--hold-out");
  command.callback([options, run] { run(*options); });
}

}  // namespace gourmet::commands
