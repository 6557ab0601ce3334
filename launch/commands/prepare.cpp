#include "data/prepare.h"

#include <memory>

#include "launch/commands/commands.h"

namespace gourmet::commands {

void add_prepare(CLI::App& app, const std::function<void(const PrepareOptions&)>& run) {
  const auto options = std::make_shared<PrepareOptions>();
  CLI::App& command = kPrepare.add_to(app);
  command.add_option("INPUT", options->inputs, "Folders, and file pairs such as train.de.gz train.en.gz")->required();
  command.add_option("--out", options->out, "The folder for the corpus")->type_name("CORPUS")->required();
  command.add_option("--vocab-size", options->vocab_size, "Pieces to learn (default: by the text's size, up to 64000)");
  command.add_option("--vocab", options->vocab, "Use this vocabulary instead of learning one")
      ->type_name("FILE.model|CORPUS");
  command.add_option("--max-length", options->max_length, "Drop training pairs with more pieces on a side")
      ->capture_default_str();
  command.add_option("--temperature", options->temperature, "Evens out the languages in the vocabulary; 1 does not")
      ->capture_default_str();
  command.add_option("--threads", options->threads, "Threads to use (default: all cores)");
  command.add_flag("--overwrite", options->overwrite, "Replace the corpus at --out or, with --add, pairs of it");
  command.add_flag("--add", options->add, "Add language pairs to the corpus at --out, with its vocabulary")
      ->excludes("--vocab-size", "--vocab", "--max-length", "--temperature");
  command.callback([options, run] { run(*options); });
}

}  // namespace gourmet::commands
