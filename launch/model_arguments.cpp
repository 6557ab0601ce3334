#include "launch/model_arguments.h"

#include "common/config_schema.h"
#include "worker/saved_model.h"

namespace gourmet {
namespace {

std::vector<std::string> choices(const char* key) {
  return schema::choices(*Config::descriptor()->FindFieldByName(key));
}

template <class Enum>
Enum chosen(const char* key, const std::string& name) {
  const std::vector<std::string> names = choices(key);
  return static_cast<Enum>(std::ranges::find(names, name) - names.begin());
}

}  // namespace

void ModelArguments::add_to(CLI::App& app) {
  app.add_option("MODEL", path, "A run folder or a checkpoint")->required();
  app.add_option("--beam", search.width, "Beam width; 1 is greedy")
      ->check(CLI::Range(1, kWidestBeam))
      ->capture_default_str();
  app.add_option("--length-penalty", search.length_penalty, "Higher favours longer translations")
      ->check(CLI::Range(0.0, 10.0))
      ->capture_default_str();
  app.add_option("--device", device)->check(CLI::IsMember(choices("device")))->capture_default_str();
  app.add_option("--precision", precision, "int8 is for CPUs")
      ->check(CLI::IsMember(choices("precision")))
      ->capture_default_str();
  app.add_option("--threads", threads, "Default: one for each core")->check(CLI::Range(1, 1024));
}

std::unique_ptr<Transformer> ModelArguments::load() const {
  start_compute(threads > 0 ? threads : available_cores());
  const Checkpoint checkpoint = find_checkpoint(path);
  return load_model(checkpoint, choose_compute(chosen<Config::Device>("device", device),
                                               chosen<Config::Precision>("precision", precision),
                                               checkpoint.manifest.config().model().width()));
}

}  // namespace gourmet
