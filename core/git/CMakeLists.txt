sandpiper_layer(git SEES base model LINKS nlohmann_json::nlohmann_json PkgConfig::libgit2 PkgConfig::re2)
