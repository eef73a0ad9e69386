sandpiper_layer(workspace SEES base model files git transport store LINKS nlohmann_json::nlohmann_json PkgConfig::libgit2
                PkgConfig::libzstd PkgConfig::re2)

sandpiper_embed(workspace risks)
