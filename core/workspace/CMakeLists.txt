sandpiper_layer(workspace SEES base model git transport LINKS nlohmann_json::nlohmann_json PkgConfig::libgit2
                PkgConfig::re2 PkgConfig::uchardet Iconv::Iconv)

sandpiper_embed(workspace risks)
