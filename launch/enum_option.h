#pragma once

#include <CLI/CLI.hpp>

#include "common/config.pb.h"
#include "common/config_schema.h"

namespace gourmet {

/// --KEY, with the choices of that key of RUN.yaml. The default is the value as it stands.
template <class Section = Config, class Enum>
CLI::Option* add_enum_option(CLI::App& app, const std::string& key, Enum& value) {
  const std::vector<std::string> names = schema::choices(*Section::descriptor()->FindFieldByName(key));
  const auto choose = [names, &value](const std::string& name) {
    value = static_cast<Enum>(std::ranges::find(names, name) - names.begin());
  };
  return app.add_option_function<std::string>("--" + key, choose)
      ->check(CLI::IsMember(names))
      ->default_str(names[value]);
}

}  // namespace gourmet
