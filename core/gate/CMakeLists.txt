sandpiper_layer(gate SEES base model files git permissions policy catalog store observer transcripts transport workspace
                keeper backend_registry LINKS nlohmann_json::nlohmann_json)
