#include "data/formats/readers.h"

#include "data/language_codes.h"

namespace gourmet {

std::string_view Labels::language(std::string_view label) {
  constexpr size_t kMostOtherLabels = 10'000;
  if (const auto found = known_.find(label); found != known_.end()) return found->second;
  std::string name(label);
  std::string code = options_.renamed(options_.renames.contains(name) ? name : language_labelled(label).value_or(""));
  if (code.empty() && known_.size() > kMostOtherLabels) return {};
  return known_.emplace(std::move(name), std::move(code)).first->second;
}

bool is_identifier(std::string_view language, std::string_view text) {
  return (language == "id" || language == "no") && !text.contains(' ') &&
         text.find_first_of("0123456789") != std::string_view::npos;
}

}  // namespace gourmet
