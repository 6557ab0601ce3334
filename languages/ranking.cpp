#include "languages/ranking.h"

#include <algorithm>

namespace gourmet {

std::vector<RankedLanguage> rank_languages(const NamedVectors& vectors, const std::string& code,
                                           const std::map<std::string, int64_t>& sizes, int64_t most, int64_t budget) {
  const std::vector<double> cosines =
      download<double>(unit_rows(vectors.values).mv(unit_rows(vectors.only({code}).values)[0]));
  std::vector<RankedLanguage> ranked;
  for (size_t i = 0; i < cosines.size(); ++i) {
    const std::string& name = vectors.names[i];
    if (name != code && (sizes.empty() || sizes.contains(name)))
      ranked.push_back({name, cosines[i], sizes.empty() ? 0 : sizes.at(name)});
  }
  std::ranges::stable_sort(ranked, std::greater(), &RankedLanguage::similarity);
  int64_t count = 0;
  for (int64_t total = 0; count < std::min(most, std::ssize(ranked)) && total < budget;) total += ranked[count++].size;
  ranked.resize(count);
  return ranked;
}

}  // namespace gourmet
