#pragma once

#include <CLI/CLI.hpp>

namespace gourmet {

/// Makes the option take items parted by commas.
inline CLI::Option* as_list(CLI::Option* option, const std::string& item) {
  return option->delimiter(',')->allow_extra_args(false)->type_name(item + ",...");
}

/// A list of KEY=VALUE.
inline CLI::Option* add_map_option(CLI::App& command, const std::string& name, std::map<std::string, std::string>& map,
                                   const std::string& item, const std::string& help) {
  const auto fill = [&map](const std::vector<std::string>& entries) {
    for (const std::string& entry : entries) {
      const size_t equals = entry.find('=');
      map[entry.substr(0, equals)] = equals == std::string::npos ? "" : entry.substr(equals + 1);
    }
  };
  return as_list(command.add_option_function<std::vector<std::string>>(name, fill, help), item);
}

}  // namespace gourmet
