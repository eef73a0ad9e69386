sandpiper_layer(workspace SEES base model transport LINKS nlohmann_json::nlohmann_json PkgConfig::libgit2 PkgConfig::re2
                PkgConfig::uchardet Iconv::Iconv)
