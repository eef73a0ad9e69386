sandpiper_layer(review SEES base model files git store workspace gate
                LINKS nlohmann_json::nlohmann_json PkgConfig::re2)
