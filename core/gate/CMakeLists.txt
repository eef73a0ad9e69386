sandpiper_layer(gate SEES base model files git permissions policy store transport workspace keeper backend_registry
                LINKS nlohmann_json::nlohmann_json)
