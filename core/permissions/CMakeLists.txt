sandpiper_layer(permissions SEES base model LINKS nlohmann_json::nlohmann_json PkgConfig::utf8proc)
