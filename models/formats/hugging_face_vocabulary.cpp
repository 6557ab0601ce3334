#include <absl/strings/str_split.h>
#include <sentencepiece_processor.h>

#include "common/errors.h"
#include "data/language_codes.h"
#include "data/stored.pb.h"
#include "models/formats/hugging_face.h"

namespace gourmet::hugging_face {
namespace {

using nlohmann::json;
using TokenNumbers = std::map<std::string, Token>;

/// NLLB has no list: fairseq numbers SentencePiece's pieces from 1, and its special ones in its own way.
TokenNumbers numbers_after_fairseq(const std::string& model) {
  sentencepiece::SentencePieceProcessor processor;
  if (!processor.LoadFromSerializedProto(model).ok()) throw UserError("its SentencePiece model is damaged");
  TokenNumbers numbers{{"<s>", 0}, {"<pad>", 1}, {"</s>", 2}, {"<unk>", 3}};
  for (int piece = 3; piece < processor.GetPieceSize(); ++piece) numbers.emplace(processor.IdToPiece(piece), piece + 1);
  return numbers;
}

/// Versions of `transformers` keep them in different files; the oldest only list them in order.
TokenNumbers added_tokens(const fs::path& folder, const json& settings, Token first) {
  auto numbers = read_json(folder / "added_tokens.json").get<TokenNumbers>();
  const json by_number = settings.value("added_tokens_decoder", json::object());
  for (const auto& [number, token] : by_number.items()) numbers[token.at("content")] = std::stoi(number);
  for (const json& token : read_json(folder / "tokenizer.json").value("added_tokens", json::array()))
    numbers[token.at("content")] = token.at("id");
  for (const json& file : {read_json(folder / "special_tokens_map.json"), settings}) {
    for (const char* key : {"additional_special_tokens", "extra_special_tokens"}) {
      if (!file.contains(key) || !file[key].is_array()) continue;
      for (Token next = first; const json& token : file[key])
        numbers.emplace(token.is_string() ? token : token.at("content"), next++);
    }
  }
  // M2M-100's tokeniser has its languages built in, and some versions do not save them.
  constexpr std::string_view kM2m100Languages =
      "af am ar ast az ba be bg bn br bs ca ceb cs cy da de el en es et fa ff fi fr fy ga gd gl gu ha he hi hr ht hu "
      "hy id ig ilo is it ja jv ka kk km kn ko lb lg ln lo lt lv mg mk ml mn mr ms my ne nl no ns oc or pa pl ps pt ro "
      "ru sd si sk sl so sq sr ss su sv sw ta th tl tn tr uk ur uz vi wo xh yi yo zh zu";
  if (settings.value("language_codes", "") != "m2m100") return numbers;
  for (Token next = first; const std::string_view code : absl::StrSplit(kM2m100Languages, ' '))
    numbers[fmt::format("__{}__", code)] = next++;
  return numbers;
}

/// The code in Marian's >>fra<<, M2M-100's __fr__ or NLLB's fra_Latn; or nothing.
std::string language_of_tag(const std::string& token, bool is_added) {
  const bool marked = (token.starts_with(">>") && token.ends_with("<<")) ||
                      (token.starts_with("__") && token.ends_with("__") && is_added);
  std::string code = marked && token.size() > 4 ? token.substr(2, token.size() - 4) : is_added ? token : "";
  return has_language_form(code) ? code : "";
}

}  // namespace

json read_json(const fs::path& path) {
  if (!fs::exists(path)) return json::object();
  json content = json::parse(read_file(path), nullptr, /*allow_exceptions=*/false);
  if (!content.is_object()) throw UserError("{} is not valid JSON; download it again", path);
  return content;
}

Vocabulary read_vocabulary(const fs::path& folder, const json& config, const std::string& target) {
  const bool marian = config.at("model_type") == "marian";
  const json settings = read_json(folder / "tokenizer_config.json");
  if (settings.value("separate_vocabs", false)) throw UserError("Gourmet has no equivalent of its separate_vocabs");
  stored::Vocabulary message;
  message.set_sentencepiece_model(read_file(folder / (marian ? "source.spm" : "sentencepiece.bpe.model")));
  const TokenNumbers listed = marian || fs::exists(folder / "vocab.json")
                                  ? read_json(folder / "vocab.json").get<TokenNumbers>()
                                  : numbers_after_fairseq(message.sentencepiece_model());
  if (!listed.contains("<unk>")) throw UserError("its vocab.json is missing, or has no <unk>");
  const TokenNumbers added = added_tokens(folder, settings, static_cast<Token>(listed.size()));

  stored::Vocabulary::Imported& imported = *message.mutable_imported();
  imported.set_unknown(listed.at("<unk>"));
  imported.set_end_of_sentence(config.at("eos_token_id"));
  imported.set_decoder_start(config.at("decoder_start_token_id"));
  imported.set_tags_both_sides(!marian);
  if (marian) imported.set_target_model(read_file(folder / "target.spm"));
  std::vector<const std::string*> names(config.at("vocab_size").get<size_t>());
  for (const TokenNumbers* numbers : {&listed, &added}) {
    for (const auto& [name, token] : *numbers) {
      if (token >= 0 && token < std::ssize(names)) names[token] = &name;
    }
  }
  for (Token token = 0; token < std::ssize(names); ++token) {
    const std::string name = names[token] != nullptr ? *names[token] : fmt::format("<unused{}>", token);
    imported.add_pieces(name);
    const std::string code = language_of_tag(name, !marian && added.contains(name));
    if (!code.empty() || !listed.contains(name) || name == "<s>" || name == "<pad>") imported.add_special(token);
    if (code.empty()) continue;
    message.add_languages()->set_code(code);
    message.mutable_languages()->rbegin()->set_tag(token);
  }
  if (!message.languages().empty()) {
    if (!target.empty()) throw UserError("it has a tag for each of its languages; leave out --to");
    return Vocabulary::parse(message.SerializeAsString());
  }
  if (!marian) throw UserError("its tokeniser's files list no language tags; download them all");
  const json named = settings.value("target_lang", json());
  const std::string code = target.empty() && named.is_string() ? named.get<std::string>() : target;
  if (!has_language_form(code)) throw UserError("it does not say which language it writes; give a code with --to");
  message.add_languages()->set_code(code);
  message.mutable_languages(0)->set_tag(kNoToken);
  return Vocabulary::parse(message.SerializeAsString());
}

}  // namespace gourmet::hugging_face
