sandpiper_layer(permissions SEES base LINKS nlohmann_json::nlohmann_json PkgConfig::utf8proc)
