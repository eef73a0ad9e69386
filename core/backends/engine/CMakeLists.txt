sandpiper_layer(backend_engine SEES base model files git policy transport gateway backend_common backend_shell
                LINKS nlohmann_json::nlohmann_json PkgConfig::re2)
sandpiper_embed(backend_engine tools)
