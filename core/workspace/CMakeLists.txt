sandpiper_layer(workspace SEES base model git transport LINKS nlohmann_json::nlohmann_json PkgConfig::libgit2
                PkgConfig::re2)

sandpiper_embed(workspace risks)
