// libFuzzer targets for the parsers that are Gourmet's own. scripts/fuzz builds and runs them.
// A UserError is a right answer to any input; all else that ends the process is a fault.
#include <absl/strings/str_split.h>

#include <fstream>

#include "common/config.h"
#include "common/log.h"
#include "coordinator/coordinator.h"
#include "coordinator/stages.h"
#include "data/cleaning.h"
#include "data/file_names.h"
#include "data/formats/readers.h"
#include "data/language_codes.h"
#include "evaluation/metrics.h"
#include "models/formats/tensor_files.h"
#include "tests/support/toy_config.h"

namespace gourmet::testing {
namespace {

struct FuzzTarget {
  std::vector<std::string> seeds;
  std::function<void(std::string_view)> run;
};

const Scratch& fuzz_folder() {
  static const Scratch scratch;
  return scratch;
}

fs::path as_file(std::string_view bytes) {
  fs::path path = fuzz_folder() / "input.de-en";
  std::ofstream(path) << bytes;
  return path;
}

FuzzTarget table_target(decltype(&read_tsv) read, std::string seed) {
  return {{std::move(seed)}, [read](std::string_view bytes) {
            const InputOptions options{.encoding = bytes.size() % 8 == 0 ? "Shift_JIS" : ""};
            const Scratch out;
            PairWriter writer(out.path(), options);
            read({.path = as_file(bytes), .encoding = options.encoding}, options, writer);
          }};
}

FuzzTarget config_target() {
  return {{to_yaml(toy_config()) + "@stages.1={steps: 5, tasks: [{kind: robt, to: [de]}]}"},
          [](std::string_view bytes) {
            const size_t mark = std::min(bytes.find('@'), bytes.size());
            std::vector<std::string> overrides;
            if (mark < bytes.size()) overrides.emplace_back(bytes.substr(mark + 1));
            Config config = load_config(as_file(bytes.substr(0, mark)), overrides);
            resolve_defaults(config, 1000);
          }};
}

FuzzTarget text_target() {
  return {{"opus.zh-Hans-en-dev.pt_BR.txt.gz", "é 中文, 3.5 &amp; a-b\n<0x41> b a"}, [](std::string_view bytes) {
            parse_file_name(bytes);
            pair_named_in(bytes);
            language_labelled(bytes);
            const std::vector<std::string> first{std::string(bytes.substr(0, bytes.size() / 2))};
            const std::vector<std::string> second{std::string(bytes.substr(bytes.size() / 2))};
            for (const char* language : {"en", "zh", "ja"}) bleu(first, second, tokenizer_for(language));
            chrf(first, second, 2);
            ter(first, second);
            const Vocabulary& vocabulary = toy_corpus().vocabulary();
            if (vocabulary.decode(vocabulary.respell(vocabulary.encode(bytes), 0)) != clean_text(bytes)) std::abort();
          }};
}

/// Requests, one after another, from a holder of the key.
FuzzTarget messages_target() {
  static constexpr std::string_view kBetween = "\xFF|";
  Config config = toy_config({"stages.0.tasks=[{kind: robt}]", "pool.max_staleness=4"});
  std::vector<Request> requests(6);
  *requests[0].mutable_start()->mutable_config() = config;
  requests[0].mutable_start()->set_corpus_fingerprint(toy_corpus().fingerprint());
  requests[0].mutable_start()->set_ranks(2);
  (*requests[0].mutable_start()->mutable_plan()->mutable_cursors())["robt de>en"] = 5;
  requests[1].mutable_weights();
  for (const int i : {2, 3}) requests[i].mutable_job()->set_corpus_fingerprint(toy_corpus().fingerprint());
  requests[3].mutable_job()->set_job(1);
  append(Tokens{5, 6}, toy_corpus().vocabulary(), *requests[3].mutable_job()->mutable_answers());
  requests[4].mutable_share()->set_step(1);
  requests[5].mutable_pulse()->set_rank(1);
  std::string seed;
  for (const Request& request : requests) seed.append(request.SerializeAsString()) += kBetween;
  config.set_run(fuzz_folder().path());
  const auto coordinator = std::make_shared<Coordinator>(config, toy_corpus());
  return {{seed}, [coordinator](std::string_view bytes) {
            for (const std::string_view message : absl::StrSplit(bytes, kBetween)) {
              Received received{.sender = "nobody"};
              // A huge batch is within the rules, and only slow.
              if (received.request.ParseFromString(message) &&
                  most_batch_tokens(received.request.start().config()) < 10'000)
                coordinator->handle(received);
            }
          }};
}

FuzzTarget weights_target() {
  using namespace std::string_literals;
  write_safetensors(fuzz_folder() / "seed", {{"a", at::zeros({2, 3})}}, at::kHalf);
  const std::string pickled =
      "N.N.N.\x80\x02}q\x00U\x01"
      "ac\n_rebuild_tensor_v2\n((Nc\nFloatStorage\nU\x01kNK\x02tQK\x00K\x02\x85K\x01\x85tRs.]U\x01ka.8 bytes.8 bytes."s;
  return {{read_file(fuzz_folder() / "seed"), pickled}, [](std::string_view bytes) {
            const auto read = bytes.contains("dtype") ? read_safetensors : read_torch_file;
            for (const auto& [name, tensor] : read(as_file(bytes))) {
              if (tensor.numel() < 10'000) tensor.clone();
            }
          }};
}

FuzzTarget fuzz_target(const std::string& name) {
  if (name == "tsv") return table_target(read_tsv, "id\tde\ten\n1\t\"a\"\"\"\tb\r\n\n2\tc\td\n");
  if (name == "csv") return table_target(read_csv, "sep=;\nde;en\n\"a\nb\";c\nd;e;f\n");
  if (name == "jsonl") return table_target(read_json_lines, R"({"id": "1", "translation": {"de": "a", "en": null}})");
  if (name == "tmx")
    return table_target(
        read_tmx,
        R"(<tmx><tu><tuv lang="de"><seg>a<ph>x</ph></seg></tuv><tuv xml:lang="EN"><seg>b</seg></tuv></tu></tmx>)");
  if (name == "config") return config_target();
  if (name == "text") return text_target();
  if (name == "messages") return messages_target();
  if (name == "weights") return weights_target();
  throw UserError("there is no target '{}'", name);
}

/// Never destroyed: what it holds refers to other statics.
FuzzTarget& chosen_target = *new FuzzTarget;

}  // namespace
}  // namespace gourmet::testing

/// The last argument is the folder of inputs, whose name is the target's.
extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  using namespace gourmet;
  using namespace gourmet::testing;
  const fs::path folder = (*argv)[*argc - 1];
  log::silence_info();
  chosen_target = fuzz_target(folder.filename());
  fs::create_directories(folder);
  for (const std::string& seed : chosen_target.seeds) write_file_atomically(folder / checksum(seed), seed);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    gourmet::testing::chosen_target.run({reinterpret_cast<const char*>(data), size});
  } catch (const gourmet::UserError&) {
    return 0;
  } catch (const std::filesystem::filesystem_error&) {
    return 0;
  }
  return 0;
}
