sandpiper_layer(gate SEES base model files git permissions policy store workspace backend_registry
                LINKS nlohmann_json::nlohmann_json)
