sandpiper_layer(run SEES base model files git policy catalog store transport workspace keeper gate backend_common
                LINKS nlohmann_json::nlohmann_json PkgConfig::re2)
