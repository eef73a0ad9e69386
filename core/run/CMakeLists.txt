sandpiper_layer(run SEES base model files git policy store transport workspace keeper gate backend_common
                LINKS nlohmann_json::nlohmann_json PkgConfig::re2)

sandpiper_embed(run agents)
