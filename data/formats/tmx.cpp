#include <expat.h>

#include "data/formats/readers.h"

namespace gourmet {
namespace {

/// TMX 1.4: a <tu> holds a <tuv> for each language, with the text in its <seg>.
class TranslationMemory {
 public:
  TranslationMemory(const TextFile& file, const InputOptions& options, PairWriter& out)
      : file_(file),
        labels_(options),
        out_(out),
        stream_(file),
        parser_(XML_ParserCreate(stream_.converts() ? "UTF-8" : nullptr), XML_ParserFree) {}

  Warnings read() {
    XML_Parser parser = parser_.get();
    XML_SetUserData(parser, this);
    XML_SetElementHandler(parser, handler<&TranslationMemory::open>, handler<&TranslationMemory::close>);
    XML_SetCharacterDataHandler(parser, handler<&TranslationMemory::add_text>);
    for (bool last = false; !last;) {
      const std::string_view block = stream_.next();
      last = block.empty();
      const bool parsed = XML_Parse(parser, block.data(), static_cast<int>(block.size()), last) == XML_STATUS_OK;
      if (failure_) std::rethrow_exception(failure_);
      if (!parsed) {
        throw UserError("{}, line {}: not valid XML: {}; mend it or, if its encoding is to blame, give --encoding",
                        file_.name, line(), XML_ErrorString(XML_GetErrorCode(parser)));
      }
    }
    if (!has_pair_) throw NoLanguages("{} has no <tu> with two languages; is it TMX?", file_.name);
    return out_.finish(file_.name, line());
  }

 private:
  struct Variant {
    std::string_view language;
    std::string text;
  };

  /// An exception must not pass through Expat.
  template <auto kMethod, class... Arguments>
  static void handler(void* data, Arguments... arguments) {
    auto& self = *static_cast<TranslationMemory*>(data);
    try {
      if (!self.failure_) (self.*kMethod)(arguments...);
    } catch (const std::exception&) {
      self.failure_ = std::current_exception();
    }
  }

  /// These hold the original document's formatting codes, which are no text.
  static bool is_markup(std::string_view name) {
    return name == "bpt" || name == "ept" || name == "ph" || name == "it" || name == "ut";
  }

  void open(const char* element, const char** attributes) {
    const std::string_view name = element;
    if (name == "tu") variants_.clear();
    if (name == "seg") in_segment_ = !language_.empty();
    if (name == "seg" && in_segment_) variants_.push_back({language_});
    markup_depth_ += is_markup(name);
    if (name != "tuv") return;
    language_ = {};
    for (; *attributes != nullptr; attributes += 2) {
      const std::string_view key = attributes[0];
      if (key != "xml:lang" && key != "lang") continue;
      language_ = labels_.language(attributes[1]);
      if (language_.empty()) {
        throw UserError("{0}, line {1}: '{2}' is no language code; give one with --rename {2}=CODE", file_.name, line(),
                        attributes[1]);
      }
    }
  }

  void add_text(const char* text, int size) {
    if (!in_segment_ || markup_depth_ > 0 || variants_.empty()) return;
    if (variants_.back().text.size() <= kMaxLineBytes) variants_.back().text.append(text, size);
  }

  void close(const char* element) {
    const std::string_view name = element;
    markup_depth_ -= is_markup(name);
    if (name == "seg") in_segment_ = false;
    if (name != "tu") return;
    cells_.clear();
    for (const Variant& variant : variants_) cells_.push_back({variant.language, variant.text});
    has_pair_ |= cells_.size() >= 2;
    // Expat has checked the encoding, so no message needs the line, which is slow to find.
    out_.add(cells_, 0);
  }

  int64_t line() const { return static_cast<int64_t>(XML_GetCurrentLineNumber(parser_.get())); }

  const TextFile& file_;
  Labels labels_;
  PairWriter& out_;
  TextStream stream_;
  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser_;
  std::exception_ptr failure_;
  std::string_view language_;
  std::vector<Variant> variants_;
  std::vector<PairWriter::Cell> cells_;
  bool in_segment_ = false;
  int markup_depth_ = 0;
  bool has_pair_ = false;
};

}  // namespace

Warnings read_tmx(const TextFile& file, const InputOptions& options, PairWriter& out) {
  return TranslationMemory(file, options, out).read();
}

}  // namespace gourmet
