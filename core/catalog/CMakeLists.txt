sandpiper_layer(catalog SEES base model policy transport LINKS nlohmann_json::nlohmann_json PkgConfig::re2)

sandpiper_embed(catalog agents)
