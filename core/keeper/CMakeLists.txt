sandpiper_layer(keeper SEES base model terminal transport LINKS nlohmann_json::nlohmann_json PkgConfig::re2)
