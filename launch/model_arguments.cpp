#include "launch/model_arguments.h"

#include "launch/enum_option.h"
#include "worker/saved_model.h"

namespace gourmet {

void ModelArguments::add_to(CLI::App& app) {
  app.add_option("MODEL", path, "A run folder or a checkpoint")->required();
  app.add_option("--beam", search.width, "Beam width; 1 is greedy")
      ->check(CLI::Range(1, kWidestBeam))
      ->capture_default_str();
  app.add_option("--length-penalty", search.length_penalty, "Higher favours longer translations")
      ->check(CLI::Range(0.0, 10.0))
      ->capture_default_str();
  app.add_option("--pivot", pivot, "Translate into this language first, and on from there")->type_name("LANG");
  add_enum_option(app, "device", device);
  add_enum_option(app, "precision", precision)->description("int8 is for CPUs");
  app.add_option("--threads", threads, "Default: one for each core")->check(CLI::Range(1, 1024));
}

std::unique_ptr<Transformer> ModelArguments::load() const {
  start_compute(threads > 0 ? threads : available_cores());
  const Checkpoint checkpoint = find_checkpoint(path);
  return load_model(checkpoint, choose_compute(device, precision, checkpoint.manifest.config().model().width()));
}

}  // namespace gourmet
